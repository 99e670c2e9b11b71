"""Seeds for the object stores, in the form that fuzz_store.c describes."""

import json
from collections.abc import Iterator
from pathlib import Path

from samples.common import joined

URL = "https://127.0.0.1:1"
S3 = f"aws_endpoint_url={URL}\n"
AZURE = f"azure_storage_account_name=me\nazure_storage_endpoint={URL}\n"
GOOGLE = f"google_base_url={URL}\n"
# By the provider's number.
SIGNED_IN = [
    S3 + "aws_access_key_id=id\naws_secret_access_key\ntimeout=30s",
    AZURE + "azure_storage_account_key",
    GOOGLE + "google_bearer_token=token",
]
HTTP_DATE = "Sat, 01 Mar 2025 12:30:00 GMT"
ISO_DATE = "2025-03-01T12:30:00.250Z"
FACTS = ('ETag: "e"', f"Last-Modified: {HTTP_DATE}")

PROFILES = f"""/config
[default] # a comment
region = eu-west-1
services = local
role_arn = arn:aws:iam::1:role/r
source_profile = base
duration_seconds = 900
s3 =
  addressing_style = path
[profile "web"]
endpoint_url = {URL}
role_arn = arn:aws:iam::1:role/w
web_identity_token_file = /token
[profile box]
endpoint_url = {URL}
role_arn = arn:aws:iam::1:role/b
credential_source = EcsContainer
[services local]
s3 =
  endpoint_url = {URL}
sts =
  endpoint_url = {URL}/sts
"""
KEYS = "/keys\n[base]\naws_access_key_id = id\naws_secret_access_key = s ; old\n"


def reply(status: int, *headers: str, body: str = "") -> str:
    return "\r\n".join([f"HTTP/1.1 {status} Status", *headers, "", body])


def xml(root: str, /, *children: str, **texts: object) -> str:
    leaves = "".join(f"<{name}>{text}</{name}>" for name, text in texts.items())
    return f"<{root}>{leaves}{''.join(children)}</{root}>"


def error(status: int, code: str, *headers: str, **texts: object) -> str:
    return reply(status, *headers, body=xml("Error", Code=code, **texts))


def s3_listing(**texts: object) -> list[str]:
    entry = xml(
        "Contents", Key="t/a+b%3D&amp;", Size=5, LastModified=ISO_DATE, ETag="&quot;e&quot;"
    )
    other = xml("Contents", Key="t/c", Size=0, LastModified="2025-03-01T13:30:00+01:00")
    first = xml("ListBucketResult", entry, IsTruncated="true", NextContinuationToken="n", **texts)
    last = xml("ListBucketResult", other, xml("CommonPrefixes", Prefix="t/d/"), IsTruncated="false")
    return [reply(200, body=f'<?xml version="1.0"?>{page}') for page in (first, last)]


def azure_listing() -> list[str]:
    facts = xml("Properties", **{"Content-Length": 5, "Last-Modified": HTTP_DATE, "Etag": "e"})
    blob = xml("Blob", '<Name Encoded="true">t/a%01</Name>', facts)
    folder = xml("Blob", xml("Metadata", hdi_isfolder="true"), Name="t/f")
    first = xml("EnumerationResults", xml("Blobs", blob, folder), NextMarker="n")
    last = xml("EnumerationResults", xml("Blobs", xml("BlobPrefix", Name="t/d/")), NextMarker="")
    return [reply(200, body=page) for page in (first, last)]


def azure_batch() -> str:
    answers = [reply(202), reply(404, "x-ms-error-code: BlobNotFound"), reply(500)]
    parts = [f"--b\r\nContent-ID: {n}\r\n\r\n{answer}" for n, answer in enumerate(answers)]
    return reply(202, body="".join(parts) + "--b--")


def common_calls() -> Iterator[tuple[str, list[str]]]:
    """Each call's letter, with its replies."""
    yield "G", [reply(206, "Content-Range: bytes 3-10/20", *FACTS, body="34567890")]
    yield "g", [reply(200, "Content-Length: 20", *FACTS, body="0123456789" * 2)]
    yield "g", [reply(200, "Transfer-Encoding: chunked", 'ETag: W/"e"', body="01234")]
    yield "g", [reply(416), reply(200, "Content-Length: 2", *FACTS)]
    yield "h", [reply(404), error(404, "NoSuchKey")]
    yield "p", [error(503, "SlowDown", "Retry-After: 1"), reply(200)]
    yield "p", [error(403, "RequestTimeTooSkewed", f"Date: {HTTP_DATE}"), reply(200)]
    yield "c", [reply(500, f"Retry-After: {HTTP_DATE}"), error(412, "PreconditionFailed")]
    yield "c", [reply(201, *FACTS)]


def s3_calls() -> Iterator[tuple[str, list[str]]]:
    yield "l", s3_listing(EncodingType="url")
    yield "L", s3_listing()
    yield "p", [error(400, "AuthorizationHeaderMalformed", Region="eu-west-1"), reply(200)]
    refused = xml("DeleteResult", xml("Error", Key="t/&lt;b&gt;", Code="AccessDenied"))
    yield "d", [reply(200, body=refused), reply(204), reply(204)]
    begun = reply(200, body=xml("InitiateMultipartUploadResult", UploadId="u"))
    sent = [begun, reply(200, *FACTS), reply(200, *FACTS)]
    yield "u", [*sent, reply(200, body="  " + xml("CompleteMultipartUploadResult"))]
    lost = [error(200, "InternalError"), error(404, "NoSuchUpload"), reply(204)]
    yield "u", [*sent, *lost, reply(200, "x-amz-meta-silt-upload: u")]


def azure_calls() -> Iterator[tuple[str, list[str]]]:
    yield "L", azure_listing()
    yield "d", [azure_batch(), reply(202)]
    yield "u", [reply(201)] * 3
    yield "c", [reply(409, "x-ms-error-code: BlobAlreadyExists")]
    yield "h", [reply(200, "Content-Length: 0", "x-ms-resource-type: directory")]


def issued_by_sts(action: str) -> str:
    keys = xml(
        "Credentials", AccessKeyId="id", SecretAccessKey="s", SessionToken="t", Expiration=ISO_DATE
    )
    return reply(200, f"Date: {HTTP_DATE}", body=xml("Response", xml(f"{action}Result", keys)))


def as_json(status: int = 200, **members: object) -> str:
    return reply(status, body=json.dumps(members))


def sign_ins() -> Iterator[list[str]]:
    """All the parts of a put that comes before its own reply."""
    files = "0paws_config_file=/config\naws_shared_credentials_file=/keys\n"
    box = "aws_container_credentials_full_uri=http://127.0.0.1:1/keys\n"
    keys = as_json(AccessKeyId="id", SecretAccessKey="s", Token="t", Expiration=ISO_DATE)
    assumed = issued_by_sts("AssumeRole")
    yield [files, PROFILES, KEYS, assumed, error(400, "ExpiredToken"), assumed]
    yield [files, PROFILES, KEYS, reply(403, body=xml("Response", xml("Error", Code="Denied")))]
    yield [files + box + "aws_profile=box", PROFILES, keys, assumed]
    by_token = issued_by_sts("AssumeRoleWithWebIdentity")
    yield [files + "aws_profile=web", PROFILES, "/token\nt", by_token]
    instance = f"0p{S3}aws_metadata_endpoint={URL}"
    yield [instance, reply(200, body="session"), reply(200, body="role"), keys]

    token = as_json(access_token="t", expires_in=3600)
    entra = f"1p{AZURE}client_id=c\ntenant_id=t\nclient_secret\nauthority_host={URL}"
    yield [entra, token]
    yield [entra, as_json(401, error="invalid_client", error_codes=[7000215])]
    yield [f"1p{AZURE}msi_endpoint={URL}", as_json(access_token="t", expires_on="1740832200")]
    yield [f"1p{AZURE}sas_token=?sv=2024-01-01&sp=rw&sig=a%2Bb="]
    yield [f"1pconnection_string=AccountName=me;AccountKey=a2V5;BlobEndpoint={URL}/me"]

    user = {"type": "authorized_user", "client_id": "c", "refresh_token": "r", "token_uri": URL}
    robot = {"type": "service_account", "private_key": "none", "token_uri": URL}
    for account in user, robot:
        yield [f"2p{GOOGLE}google_service_account=/key", f"/key\n{json.dumps(account)}", token]
    yield [f"2p{GOOGLE}google_metadata_host=127.0.0.1:1", token]


def store_seeds(_: Path) -> Iterator[bytes]:
    for provider, own_calls in enumerate([s3_calls, azure_calls, s3_calls]):
        for letter, replies in *common_calls(), *own_calls():
            yield joined(f"{provider}{letter}{SIGNED_IN[provider]}", *replies)
    for parts in sign_ins():
        yield joined(*parts, reply(200))
