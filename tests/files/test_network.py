"""URLs, against servers on loopback."""

import gzip
import io
import zipfile
from pathlib import Path

import pytest
from support import write

import w2v
from w2v.files.writing import write_output

QUICK = ("--size", 8, "--iter", 1, "--threads", 1)


def test_http_corpus_vectors_and_output(run, web, planted):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as members:
        members.write(planted, "text")
    web.files |= {"/c.txt.gz": gzip.compress(planted.read_bytes()), "/c.zip": archive.getvalue()}
    run("train", planted, "-o", "local.bin", *QUICK)
    for corpus in ("/c.txt.gz?token=1", "/c.zip"):
        run("train", web.url + corpus, "-o", web.url + "/v.bin", *QUICK)
        assert web.files["/v.bin"] == Path("local.bin").read_bytes()
    assert len(run("similarity", web.url + "/v.bin", "cat1").rows) == 10


def test_a_broken_download_is_not_the_end_of_the_corpus(fails, web, planted):
    web.files["/broken.txt"] = planted.read_bytes()
    assert "broken.txt: cannot read" in fails("train", web.url + "/broken.txt", "-o", "out.bin")


def test_a_refused_upload(fails, web, planted_vectors):
    assert "507" in fails("convert", planted_vectors, web.url + "/full.bin")
    assert not web.files


def test_credentials_reach_no_log_or_checkpoint(run, fails, web, planted):
    web.files["/c.txt"] = planted.read_bytes() + b"\xff"
    base = web.url.replace("://", "://user:hunter2@")
    log = run("train", base + "/c.txt?sig=hunter3", "-o", base + "/v.bin", "--checkpoint", "ck", *QUICK).err
    log += fails("train", base + "/missing.txt?sig=hunter3", "-o", "out.bin")
    assert "/c.txt" in log and "404" in log
    assert "hunter" not in log and b"hunter" not in Path("ck").read_bytes()


@pytest.fixture
def bucket(monkeypatch):
    import boto3
    from moto.server import ThreadedMotoServer

    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{server.get_host_and_port()[1]}")
    monkeypatch.setenv("AWS_DEFAULT_REGION", "us-east-1")
    monkeypatch.setattr(boto3, "DEFAULT_SESSION", None)
    client = boto3.client("s3")
    client.create_bucket(Bucket="bucket")
    yield client
    server.stop()


def test_s3(run, bucket, planted):
    bucket.put_object(Bucket="bucket", Key="c.txt", Body=planted.read_bytes())
    run("train", "s3://bucket/c.txt", "-o", "s3://bucket/v.bin.gz", *QUICK)
    assert len(w2v.load("s3://bucket/v.bin.gz")) == 62
    for name in ("failed.bin", "failed.bin.gz", "failed.bin.xz", "failed.bin.zip"):
        with pytest.raises(KeyboardInterrupt), write_output(f"s3://bucket/{name}") as output:
            output.write(b"half")
            raise KeyboardInterrupt
    assert [item["Key"] for item in bucket.list_objects_v2(Bucket="bucket")["Contents"]] == ["c.txt", "v.bin.gz"]
    assert not bucket.list_multipart_uploads(Bucket="bucket").get("Uploads")
    log = run("train", planted, "-o", "s3://key:hun/ter2@nowhere/v.bin", status=1).err
    assert "s3://nowhere/v.bin: cannot write" in log and "ter2" not in log and "Vocab size" not in log


def test_a_key_is_not_a_web_address(run, fails, bucket, planted):
    for key in ("texts/", "texts/a", "texts/deep/b#1", "texts/.hidden"):
        bucket.put_object(Bucket="bucket", Key=key, Body=b"" if key.endswith("/") else planted.read_bytes())
    for corpus in ("s3://bucket/texts", "s3://bucket/texts/"):
        assert "Words in train file: 88000" in run("train", corpus, "-o", "s3://bucket/run#1/v.bin.gz", *QUICK).err
    stored = bucket.get_object(Bucket="bucket", Key="run#1/v.bin.gz")["Body"].read()
    assert gzip.decompress(stored).startswith(b"62 8\n</s> ") and len(gzip.decompress(stored)) < 62 * 45
    assert "Is a directory" in fails("train", planted, "-o", "s3://bucket/out/")
    assert "as part of" in fails("train", "s3://bucket/texts", "-o", "s3://bucket/texts/v.bin")


def test_a_forbidden_upload_is_found_before_the_corpus_is_read(fails, web):
    assert "403" in fails("train", write("corpus", b"\0"), "-o", web.url + "/forbidden.bin")


def test_checking_an_upload_leaves_the_old_file(fails, web):
    web.files["/v.bin"] = b"old"
    assert "not text" in fails("train", write("corpus", b"\0"), "-o", web.url + "/v.bin")
    assert web.files == {"/v.bin": b"old"}
