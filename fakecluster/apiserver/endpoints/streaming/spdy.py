"""The server's side of SPDY/3.1. kubectl speaks it inside a WebSocket to forward ports, and client-go on its own.

It has only what `github.com/moby/spdystream` uses. That library ignores flow control, and no Python one is kept up.
"""

import struct
import zlib
from collections.abc import AsyncIterator
from typing import NamedTuple

from fakecluster.apiserver.handler import WebSocket

_CONTROL = 0x8003
"""The control bit and the version."""
_SYN_STREAM, _SYN_REPLY, _RST_STREAM, _PING, _GOAWAY = 1, 2, 3, 6, 7
_FIN = 1
_MAX_HEADER_BYTES = 2**16
_WORDS = (
    "options,head,post,put,delete,trace,accept,accept-charset,accept-encoding,accept-language,accept-ranges,age,allow,"
    "authorization,cache-control,connection,content-base,content-encoding,content-language,content-length,"
    "content-location,content-md5,content-range,content-type,date,etag,expect,expires,from,host,if-match,"
    "if-modified-since,if-none-match,if-range,if-unmodified-since,last-modified,location,max-forwards,pragma,"
    "proxy-authenticate,proxy-authorization,range,referer,retry-after,server,te,trailer,transfer-encoding,upgrade,"
    "user-agent,vary,via,warning,www-authenticate,method,get,status,200 OK,version,HTTP/1.1,url,public,set-cookie,"
    "keep-alive,origin"
)
_DICTIONARY = b"".join(len(word).to_bytes(4) + word.encode() for word in _WORDS.split(",")) + (
    b"100101201202205206300302303304305306307402405406407408409410411412413414415416417502504505"
    b"203 Non-Authoritative Information204 No Content301 Moved Permanently400 Bad Request401 Unauthorized"
    b"403 Forbidden404 Not Found500 Internal Server Error501 Not Implemented503 Service Unavailable"
    b"Jan Feb Mar Apr May Jun Jul Aug Sept Oct Nov Dec 00:00:00 Mon, Tue, Wed, Thu, Fri, Sat, Sun, GMT"
    b"chunked,text/html,image/png,image/jpg,image/gif,application/xml,application/xhtml+xml,text/plain,"
    b"text/javascript,publicprivatemax-age=gzip,deflate,sdchcharset=utf-8charset=iso-8859-1,utf-,*,enq=0."
)
"""The protocol prescribes it for the compression of headers."""


class Opened(NamedTuple):
    stream: int
    headers: dict[str, str]


class Data(NamedTuple):
    stream: int
    data: bytes
    is_last: bool


class Reset(NamedTuple):
    stream: int


class Connection:
    def __init__(self, socket: WebSocket) -> None:
        self._socket = socket
        self._decompressor = zlib.decompressobj(zdict=_DICTIONARY)
        self._compressor = zlib.compressobj(zdict=_DICTIONARY)

    async def send(self, stream: int, data: bytes) -> None:
        await self._send_frame(stream, 0, data)

    async def finish(self, stream: int) -> None:
        await self._send_frame(stream, _FIN, b"")

    async def events(self) -> AsyncIterator[Opened | Data | Reset]:
        """Until the client leaves or sends what cannot be read. It accepts each stream, and answers pings."""
        async for head, flags, body in self._frames():
            if head >> 16 != _CONTROL:
                yield Data(head, body, bool(flags & _FIN))
                continue
            kind, stream = head & 0xFFFF, int.from_bytes(body[:4])
            if kind == _SYN_STREAM:
                try:
                    headers = self._headers(body[10:])
                except (zlib.error, struct.error):
                    return
                none = self._compressor.compress(bytes(4)) + self._compressor.flush(zlib.Z_SYNC_FLUSH)
                await self._send_frame(_CONTROL << 16 | _SYN_REPLY, 0, body[:4] + none)
                yield Opened(stream, headers)
            elif kind == _RST_STREAM:
                yield Reset(stream)
            elif kind == _PING:
                await self._send_frame(head, 0, body)
            elif kind == _GOAWAY:
                return

    async def _frames(self) -> AsyncIterator[tuple[int, int, bytes]]:
        """A frame may span messages."""
        buffer = bytearray()
        while (message := await self._socket.receive()) is not None:
            buffer += message
            while len(buffer) >= (end := 8 + int.from_bytes(buffer[5:8])):
                yield int.from_bytes(buffer[:4]), buffer[4], bytes(buffer[8:end])
                del buffer[:end]

    async def _send_frame(self, head: int, flags: int, body: bytes) -> None:
        await self._socket.send(head.to_bytes(4) + bytes([flags]) + len(body).to_bytes(3) + body)

    def _headers(self, block: bytes) -> dict[str, str]:
        plain, texts, start = self._decompressor.decompress(block, _MAX_HEADER_BYTES), [], 4
        for _ in range(2 * struct.unpack_from(">I", plain)[0]):
            end = start + 4 + struct.unpack_from(">I", plain, start)[0]
            texts.append(plain[start + 4 : end].decode(errors="replace"))
            start = end
        return dict(zip(texts[::2], texts[1::2], strict=True))
