"""The checksum of a store's pages and blocks ([MS-PST] 5.3) and of compressed RTF ([MS-OXRTFCP] 2.1.3.2)."""

from zlib_ng.zlib_ng import crc32  # uses the processor's own instructions, which zlib does not


def checksum(data: bytes | memoryview) -> int:
    """CRC-32 without zlib's two inversions."""
    return crc32(data, 0xFFFFFFFF) ^ 0xFFFFFFFF
