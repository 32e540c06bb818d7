"""The two keyless encodings of a store's blocks ([MS-PST] 5.1, 5.2)."""

from functools import cache

NONE, PERMUTE, CYCLIC = 0, 1, 2

# mpbbR and mpbbS; the specification's third table is the inverse of the first.
FORWARD = bytes.fromhex(
    "41361362a8216ebbf416cc047f64e85d1ef2cb2a74c55e35d295479e962d9a884c7d843fdbac31b6485ff6c4d8398be7"
    "233b388ec8c1df25b120a546604e9cfbaad35651457c550007c92b9d859b09a08fadb30f63ab894bd7a7155a716642bf"
    "264a6b98faea7753b270052cfd593a867ece06eb827857c78d43afb41cd45bcde2e9274fc3087280cfb0eff5286dbe30"
    "4d3492d50e3c2232e5e4f99fc2d10a8112e1ee918376e397e6618a1779a4b7dc907a5c8c02a6ca69de501a1193b95287"
    "58fced1d37491b6ae0293399bd6cd994f340546ff0c673b8d63e6518441fdd6710f10c19ecae03a1147ba90bfff8a3c0"
    "a201f72ebc2468750dfeba2fb5d0da3d"
)
_MIDDLE = bytes.fromhex(
    "14530f56b3c87a9ceb65481716159f02cc547c83000d0c0ba262a876dbd9edc7c5a4dcac8574d6d0a79bae9a967166c3"
    "6399b8dd73928e847da55ed15d93b1575150808952944f4e0a6bbc8d7f6e47464140440111cb033ff7f4e1a98f3c3af9"
    "fbf0193082092ec99da08649ee6f4d6dc42d813425871b88aafc06a11238fd4c4272641337246a757743ffe6b44b365c"
    "e4d8353d45b92cecb7312b290768a30e697b189e2139be281a5b78f523ca2ab0af3efe048ce7e5983295d3f64ae8a6ea"
    "e9f3d52f7020f21f0567ad5510cecde3273bdabad7c226d4911dd21c2233f8faf15aefcf90b68bb5bdc0bf08971e6ce2"
    "61e0c6c159abbb58de5fdf60797eb28a"
)
_IDENTITY = bytes(range(256))
_NEGATED = bytes(-value & 0xFF for value in range(256))
BACKWARD = bytes.maketrans(FORWARD, _IDENTITY)


def cycle(data: bytes, block_id: int) -> bytes:
    """The cyclic encoding, which is its own inverse.

    A 16-bit counter rises with each byte. Its low half is added first and taken away last, which is done for the
    whole block at once; between the two, each run of 256 bytes shares one high half, and so one table.
    """
    counter = (block_id ^ (block_id >> 16)) & 0xFFFF
    low, high, size = counter & 0xFF, counter >> 8, len(data)
    ramp = (_IDENTITY * (size // 256 + 2))[low : low + size]
    shifted = _add(data, ramp)
    runs = [
        shifted[max(start, 0) : start + 256].translate(_table((high + turn) & 0xFF))
        for turn, start in enumerate(range(-low, size, 256))
    ]
    return _add(b"".join(runs), ramp.translate(_NEGATED))


@cache
def _table(high: int) -> bytes:
    return bytes(BACKWARD[(_MIDDLE[(value + high) & 0xFF] - high) & 0xFF] for value in FORWARD)


def _add(left: bytes, right: bytes) -> bytes:
    """Byte by byte, modulo 256: one long addition, with the top bits held back so that nothing carries."""
    size = len(left)
    a, b, tops = int.from_bytes(left), int.from_bytes(right), int.from_bytes(b"\x80" * size)
    a_tops, b_tops = a & tops, b & tops
    return (((a ^ a_tops) + (b ^ b_tops)) ^ a_tops ^ b_tops).to_bytes(size)
