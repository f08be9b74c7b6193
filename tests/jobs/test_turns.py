"""What keeps pages cheap while a whole class submits."""

from jobs.models import Submission


def test_the_further_back_it_is_the_less_often_its_page_asks(owner):
    queued = [Submission.objects.create(owner=owner.user, script="a.py", directory=f"none/{n}") for n in range(120)]
    pages = [owner.pages.get(queued[place].get_absolute_url()).text for place in (0, 25, 119)]
    for page, pause in zip(pages, (1, 7, 20)):
        assert f'hx-trigger="every {pause}s"' in page
    assert "queued before" not in pages[0]
    assert "25 submissions were queued before this one" in pages[1]


def test_the_form_s_stored_defaults_never_show_somebody_s_own_values(owner, other):
    earlier = owner.submit(params={"damping": 0.625}).json()["id"]
    for _ in range(2):
        assert 'value="0.625"' in owner.pages.get(f"/run/pagerank?edit={earlier}").text
        assert 'value="0.625"' in owner.pages.post("/run/pagerank", {"damping": "0.625"}).text
        assert 'value="0.85"' in other.pages.get("/run/pagerank").text
