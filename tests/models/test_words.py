import pytest

from watchnext.words import words


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Sci-Fi: the_END (1999)", ["sci", "fi", "the", "end", "1999"]),
        ("Crème BRÛLÉE, Straße", ["creme", "brulee", "strasse"]),
        ("हिन्दी फ़िल्में", ["हिन्दी", "फ़िल्में"]),
        ("தமிழ் பாடல்", ["தமிழ்", "பாடல்"]),
        ("東京タワー 犬", ["東京", "京タ", "タワ", "ワー", "犬"]),
        ("한국어 \U0001d400\U0001d401 \u2764\ufe0f", ["한국어", "ab"]),
        ("", []),
    ],
)
def test_words(text, expected):
    assert words(text) == expected


def test_ascii_splits_as_it_does_beside_other_text():
    text = "".join(f"a{chr(code)}B " for code in range(128))
    assert words(text + "é") == [*words(text), "e"]
