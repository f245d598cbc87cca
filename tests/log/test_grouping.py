import asyncio

from watchnext.grouping import Grouping


async def test_those_who_ask_together_share_a_call_and_get_their_own_answers():
    groups = []

    async def double(numbers):
        groups.append(numbers)
        await asyncio.sleep(0)
        return [2 * number for number in numbers]

    grouping = Grouping(double, most=3)
    answers = [grouping.ask(number) for number in range(5)]
    answers.pop(1).cancel()
    assert await asyncio.gather(*answers) == [0, 4, 6, 8]
    assert await grouping.ask(9) == 18
    assert groups == [[0, 1, 2], [3, 4], [9]]


async def test_a_failure_reaches_all_who_wait_and_no_one_later():
    async def invert(numbers):
        return [1 / number for number in numbers]

    grouping = Grouping(invert, most=1)
    answers = await asyncio.gather(*map(grouping.ask, [1, 0, 2]), return_exceptions=True)
    assert list(map(type, answers)) == [float, ZeroDivisionError, ZeroDivisionError]
    assert await grouping.ask(2) == 0.5
