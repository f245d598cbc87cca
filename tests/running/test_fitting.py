import asyncio
import signal

import psutil
import uvloop

from watchnext.settings import Settings
from watchnext_trainer.fitting import fit_apart


def test_ctrl_c_at_any_moment_leaves_a_fit_for_the_trainer_to_stop(tmp_path, monkeypatch, capfd):
    monkeypatch.setenv("WATCHNEXT_DATA", str(tmp_path))
    others, presses = set(psutil.Process().children()), []

    async def keep_pressing():
        while True:
            for child in set(psutil.Process().children()) - others:
                presses.append(child.send_signal(signal.SIGINT))
            await asyncio.sleep(0.01)

    async def fit():
        pressing = asyncio.create_task(keep_pressing())
        async with fit_apart(Settings(), print) as (outcome, _):
            pressing.cancel()
            return outcome.outcome

    assert uvloop.run(fit()) == "skipped"
    assert presses and "Traceback" not in capfd.readouterr().err
