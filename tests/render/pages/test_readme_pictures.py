from docs.make_pictures import IMAGES, pictures


def test_the_committed_pictures_are_current():
    stale = [
        name for name, text in pictures().items() if (IMAGES / name).read_text("utf-8") != text
    ]
    assert not stale, "run python -m docs.make_pictures"
