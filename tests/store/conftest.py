from support.s3 import bucket, minio  # noqa: F401
from support.stores import cli, machine_file, place  # noqa: F401
