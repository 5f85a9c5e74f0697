from support.s3 import bucket, minio  # noqa: F401
from support.stores import machine_file, place  # noqa: F401
