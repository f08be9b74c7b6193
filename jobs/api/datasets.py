"""The routes for datasets."""

from datetime import datetime

from django.db.models import QuerySet
from django.http import FileResponse, HttpRequest
from django.shortcuts import get_object_or_404
from ninja import Field, File, Router, Schema, Status, UploadedFile
from ninja.pagination import paginate

from jobs.api.shapes import REFUSALS, Body, Error, Text
from jobs.errors import Rejected
from jobs.files import datasets, downloads
from jobs.models import Dataset

router = Router(tags=["Datasets"])


class DatasetOut(Schema):
    id: int
    name: str
    size: int
    sha256: str
    shared: bool
    owner: str = Field(validation_alias="owner.username")
    created: datetime


class Sharing(Body):
    shared: bool


def _find(request: HttpRequest, dataset_id: int) -> Dataset:
    return get_object_or_404(Dataset.objects.visible_to(request.auth), pk=dataset_id)


@router.post("/datasets", response={201: DatasetOut, REFUSALS: Error})
def upload_a_dataset(request: HttpRequest, file: File[UploadedFile]) -> Status:
    count = sum(len(files) for _, files in request.FILES.lists())
    if count > 1:
        raise Rejected(f"This request has {count} files, and none was stored. Send one file in each request.")
    return Status(201, datasets.store(request.auth, file))


@router.get("/datasets", response={200: list[DatasetOut], REFUSALS: Error})
@paginate
def list_datasets(request: HttpRequest, sha256: Text = "") -> QuerySet[Dataset]:
    """With `sha256`, only those of that content."""
    visible = Dataset.objects.visible_to(request.auth).select_related("owner")
    return visible.filter(sha256=sha256) if sha256 else visible


@router.get("/datasets/{int:dataset_id}", response={200: DatasetOut, REFUSALS: Error})
def get_a_dataset(request: HttpRequest, dataset_id: int) -> Dataset:
    return _find(request, dataset_id)


@router.patch("/datasets/{int:dataset_id}", response={200: DatasetOut, REFUSALS: Error})
def share_a_dataset(request: HttpRequest, dataset_id: int, body: Sharing) -> Dataset:
    """For staff: share it with everybody, or stop."""
    dataset = _find(request, dataset_id)
    datasets.share(request.auth, dataset, body.shared)
    return dataset


@router.delete("/datasets/{int:dataset_id}", response={204: None, REFUSALS: Error})
def delete_a_dataset(request: HttpRequest, dataset_id: int) -> Status:
    datasets.delete(request.auth, _find(request, dataset_id))
    return Status(204, None)


@router.get("/datasets/{int:dataset_id}/content")
def download_a_dataset(request: HttpRequest, dataset_id: int) -> FileResponse:
    return downloads.dataset(_find(request, dataset_id))
