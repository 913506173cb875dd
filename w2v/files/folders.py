"""The files in a folder, or the objects under an S3 prefix."""

import os
from collections.abc import Iterator
from contextlib import suppress

from w2v.files.paths import S3, StrPath, blaming, local, scheme


def _local_entries(folder: str, seen: set[str]) -> Iterator[str]:
    if os.path.realpath(folder) in seen:
        return
    seen.add(os.path.realpath(folder))
    yield os.path.join(folder, "")
    with blaming(folder, "read"):
        names = sorted(name for name in os.listdir(folder) if not name.startswith("."))
    for path in (os.path.join(folder, name) for name in names):
        yield from _local_entries(path, seen) if os.path.isdir(path) else [path]


def _s3_entries(url: str) -> list[str]:
    with blaming(url, "read"):
        import boto3
        from botocore.exceptions import ClientError
        from smart_open.s3 import parse_uri

        folder = url.removesuffix("/") + "/"
        parts = parse_uri(folder)
        bucket, prefix = parts["bucket_id"], parts["key_id"]
        client = boto3.client("s3", aws_access_key_id=parts["access_id"], aws_secret_access_key=parts["access_secret"])
        with suppress(ClientError):
            if parts["version_id"] or (url != folder and prefix and client.head_object(Bucket=bucket, Key=prefix[:-1])):
                return [url]
        pages = client.get_paginator("list_objects_v2").paginate(Bucket=bucket, Prefix=prefix)
        names = sorted(item["Key"][len(prefix) :].split("/") for page in pages for item in page.get("Contents", ()))
    # An empty last part marks a folder that a console has made.
    visible = [folder + "/".join(name) for name in names if name[-1] and not any(part[:1] == "." for part in name)]
    return [folder, *visible] if names or url == folder else [url]


def entries(path: StrPath) -> list[str]:
    """Give a folder and all that is below it, in name order and without hidden names. Anything else gives itself.

    Folders end in a slash.
    """
    if scheme(path) in S3:
        return _s3_entries(os.fspath(path))
    return list(_local_entries(local(path), set())) if os.path.isdir(local(path)) else [os.fspath(path)]
