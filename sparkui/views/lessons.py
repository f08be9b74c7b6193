"""Starting a lesson's example, and showing how a person's own file would be read."""

from django.contrib.auth.decorators import login_required
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from engine.core.conf import SHOW_DATA
from jobs.builtin.catalog import CATALOG, BuiltIn
from jobs.builtin.examples import EXAMPLES
from jobs.builtin.preview import Preview
from jobs.errors import Rejected
from jobs.files import datasets
from jobs.files.folder import Folder
from jobs.models import Dataset
from jobs.submissions import built_in, input_previews


@login_required
@require_POST
def watch(request: HttpRequest, app: str, example: str) -> HttpResponse:
    chosen = EXAMPLES.get(app, {}).get(example)
    if chosen is None:
        raise Http404
    inputs = [datasets.store_once(request.user, chosen.file, chosen.content())] if chosen.file else []
    return redirect(built_in.submit_built_in(request.user, app, inputs, chosen.params, conf={SHOW_DATA: "true"}))


@login_required
@require_POST
def preview(request: HttpRequest, app: str) -> HttpResponse:
    if app not in CATALOG or not CATALOG[app].takes:
        raise Http404
    try:
        shown = _preview_of_choice(request, CATALOG[app])
    except Rejected as error:
        shown = Preview(problem=str(error))
    return render(request, "submit/preview.html", {"preview": shown})


def _preview_of_choice(request: HttpRequest, app: BuiltIn) -> Preview:
    """As when the form is sent, an upload goes before a typed path, and that before a choice from the list."""
    if upload := request.FILES.get("file"):
        return input_previews.of_upload(app, upload, request.POST)
    typed_path = request.POST.get("path", "").strip()
    chosen = request.POST.get("dataset", "")
    if not typed_path and not chosen:
        return Preview()
    if not typed_path and chosen.isdecimal():
        source = get_object_or_404(Dataset.objects.visible_to(request.user), pk=chosen[:18])
    else:
        source = Folder(request.user).entry(typed_path or chosen)
    return input_previews.of_source(app, request.user, source, request.POST)
