"""The server's sockets: who may connect, and how much each may send or leave unread."""

import asyncio
import ipaddress
import secrets
import socket
import time
from collections import deque
from contextlib import suppress
from ssl import SSLContext

from websockets.asyncio.server import Server, ServerConnection, serve
from websockets.exceptions import ConnectionClosed
from websockets.frames import CloseCode

from isolume.core.errors import Error
from isolume.net.background import EventLoopThread
from isolume.net.protocol import (
    LARGEST_ORDER,
    PROTOCOL,
    RECONNECT,
    REFUSED,
    SILENT_LOGGER,
    Greeting,
    Hello,
    Request,
    decode,
    printable,
)

ORDERS_A_SECOND = 240
BYTES_A_SECOND = 1 << 18
BURST = 5
"""The seconds of traffic that may arrive at once, as it does after the network stalls."""
MAX_WAITING = 2 * BURST * ORDERS_A_SECOND
MAX_EXTRA_CONNECTIONS = 256
"""How many connections are allowed in addition to those of the players."""
PROXY_HEADERS = "Forwarded", "X-Forwarded-For", "X-Real-IP"
HELLO_TIMEOUT, CLOSE_TIMEOUT = 5.0, 1.0
"""The seconds that a client has to send its `Hello`, and to complete a close."""


class TokenBucket:
    """A rate limiter. It gains `rate` tokens a second, and holds at most `most`."""

    def __init__(self, rate: float, most: float) -> None:
        self._rate, self._most = rate, most
        self._left, self._as_of = most, time.perf_counter()

    def spend(self, amount: float) -> bool:
        """Take tokens, going into debt if need be, and return whether there were enough."""
        now = time.perf_counter()
        self._left = min(self._left + (now - self._as_of) * self._rate, self._most) - amount
        self._as_of = now
        return self._left >= 0


class Peer:
    """A client that has sent its `Hello`.

    The game thread and the socket thread share its queues.
    """

    def __init__(self, hello: Hello) -> None:
        self.hello = hello
        self.orders: deque[Request] = deque()
        self.outbox: deque[tuple[float, bytes]] = deque()
        self.has_output, self.ended = asyncio.Event(), asyncio.Event()
        self.gone: tuple[int, str] | None = None
        """The code and the reason with which its connection ends."""

    def send(self, data: bytes) -> None:
        """Queue a message, which goes out after the next `Listener.flush`."""
        self.outbox.append((time.perf_counter(), data))

    def drop(self, reason: str, code: int = REFUSED) -> None:
        """Mark the connection to be closed at the next `Listener.flush`.

        The first reason is kept.
        """
        self.gone = self.gone or (code, printable(reason))


def bind(host: str, port: int) -> socket.socket:
    """Return a listening TCP socket, or raise an `Error` that says why there can be none."""
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        return socket.create_server(address, family=family)
    except (OSError, UnicodeError) as error:
        cause = getattr(error, "strerror", None) or error
        raise Error(f"cannot listen on {host!r}, port {port}: {cause}") from None


def is_loopback(server_socket: socket.socket) -> bool:
    """Return whether a socket can be reached only from this machine."""
    return ipaddress.ip_address(server_socket.getsockname()[0]).is_loopback


class Listener:
    """A WebSocket server on a background thread. Clients that it accepts join `arrivals`."""

    def __init__(
        self,
        server_socket: socket.socket,
        token: str,
        tls: SSLContext | None,
        timeout: float,
        seats: int,
    ) -> None:
        self.arrivals: deque[Peer] = deque()
        self._token, self._timeout, self._room = token, timeout, seats + MAX_EXTRA_CONNECTIONS
        self._peers: set[Peer] = set()
        self._io_thread = EventLoopThread()
        self._server = self._io_thread.start(self._listen(server_socket, tls)).result()

    async def _listen(self, server_socket: socket.socket, tls: SSLContext | None) -> Server:
        return await serve(
            self._handle_connection,
            sock=server_socket,
            ssl=tls,
            origins=[None],  # a browser always names one, so no web page can connect
            compression=None,
            server_header=None,
            open_timeout=HELLO_TIMEOUT,
            ping_interval=self._timeout / 4,
            ping_timeout=self._timeout,
            close_timeout=CLOSE_TIMEOUT,
            max_size=LARGEST_ORDER,
            logger=SILENT_LOGGER,
        )

    def flush(self) -> None:
        """Wake the socket thread to send queued messages, and to close dropped or slow peers."""
        self._io_thread.loop.call_soon_threadsafe(self._wake_peers)

    def _wake_peers(self) -> None:
        now = time.perf_counter()
        for peer in self._peers:
            if peer.outbox and now - peer.outbox[0][0] > self._timeout:
                peer.drop("too slow: it has fallen behind the updates", RECONNECT)
            (peer.ended if peer.gone else peer.has_output).set()

    def close(self) -> None:
        """Tell every client that the server has stopped, and end the socket thread."""
        self._io_thread.start(self._close()).result()
        self._io_thread.close()

    async def _close(self) -> None:
        for peer in self._peers:
            peer.drop("the server has stopped", RECONNECT)
        self._wake_peers()
        self._server.close()
        with suppress(TimeoutError):
            await asyncio.wait_for(self._server.wait_closed(), 3 * CLOSE_TIMEOUT)

    async def _handle_connection(self, connection: ServerConnection) -> None:
        try:
            code, reason = await self._run_session(
                connection, Peer(await self._handshake(connection))
            )
        except Error as error:
            code, reason = REFUSED, printable(str(error))
        except ConnectionClosed:
            return
        try:
            await asyncio.wait_for(connection.close(code, reason), 2 * CLOSE_TIMEOUT)
        except TimeoutError:
            connection.transport.abort()

    async def _handshake(self, connection: ServerConnection) -> Hello:
        if len(self._server.connections) > self._room:
            raise Error("the server has too many connections")
        try:
            data = await asyncio.wait_for(connection.recv(), HELLO_TIMEOUT)
        except TimeoutError:
            raise Error("silent: it never said hello") from None
        if (version := decode(data, Greeting).protocol) != PROTOCOL:
            raise Error(
                f"the server speaks protocol {PROTOCOL} and the client {version}; "
                "install the same version of Isolume on both"
            )
        hello = decode(data, Hello)
        headers = connection.request.headers if connection.request else ()
        if not self._token and any(name in headers for name in PROXY_HEADERS):
            raise Error("a server behind a proxy needs a token, and was started with none")
        if self._token and not secrets.compare_digest(hello.token.encode(), self._token.encode()):
            raise Error("the join token is wrong or missing; it is the end of the URL, after #")
        return hello

    async def _run_session(self, connection: ServerConnection, peer: Peer) -> tuple[int, str]:
        self._peers.add(peer)
        self.arrivals.append(peer)
        tasks = [asyncio.create_task(work(connection, peer)) for work in (_read, _write)]
        try:
            await peer.ended.wait()
        finally:
            self._peers.remove(peer)
            for task in tasks:
                task.cancel()
        return peer.gone or (REFUSED, "")


async def _read(connection: ServerConnection, peer: Peer) -> None:
    orders = TokenBucket(ORDERS_A_SECOND, BURST * ORDERS_A_SECOND)
    volume = TokenBucket(BYTES_A_SECOND, BURST * BYTES_A_SECOND)
    try:
        while True:
            data = await connection.recv()
            if not (orders.spend(1) and volume.spend(len(data))) or len(peer.orders) > MAX_WAITING:
                raise Error(
                    f"too many orders: the limit is {ORDERS_A_SECOND} "
                    f"and {BYTES_A_SECOND >> 10} KB a second"
                )
            peer.orders.append(decode(data, Request))
    except Error as error:
        peer.drop(str(error))
    except ConnectionClosed as closed:
        if closed.sent and closed.sent.code == CloseCode.INTERNAL_ERROR and not closed.rcvd:
            peer.drop("silent: it has stopped answering")
        elif closed.sent and not closed.rcvd_then_sent:
            peer.drop(closed.sent.reason)
        peer.drop("it hung up" if closed.rcvd else "its connection broke")
    finally:
        peer.ended.set()


async def _write(connection: ServerConnection, peer: Peer) -> None:
    with suppress(ConnectionClosed):
        while await peer.has_output.wait():
            peer.has_output.clear()
            while peer.outbox:
                await connection.send(peer.outbox[0][1])
                peer.outbox.popleft()
