import re

from jobs.models import Application, Submission


def test_an_open_console_page_is_redrawn_once_its_application_is_recorded(owner):
    address = owner.pages.post("/console").url
    (poll,) = re.findall(r'hx-get="([^"]*seen=[^"]*)"', owner.pages.get(address).text)
    assert owner.pages.get(poll, headers={"HX-Request": "true"}).status_code == 204
    Application.objects.create(pk="app-1", submission=Submission.objects.get(), started=1)
    assert "Jobs and storage" in owner.pages.get(poll, headers={"HX-Request": "true"}).text
