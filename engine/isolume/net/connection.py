"""A client's socket. It connects again by itself when the connection breaks."""

import asyncio
import time
from collections import deque
from contextlib import suppress
from ssl import SSLContext

from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import ConnectionClosed, WebSocketException
from websockets.frames import CloseCode

from isolume.core.errors import Error
from isolume.net.background import EventLoopThread
from isolume.net.protocol import (
    LARGEST_ORDER,
    LARGEST_UPDATE,
    REFUSED,
    SILENT_LOGGER,
    UPDATES_A_SECOND,
    Hello,
    Request,
    Update,
    decode,
    encode,
    printable,
)

SEND_EVERY = 1 / 60
REPEAT_AFTER = 0.5
"""The seconds before an identical steering order is sent again."""
CONTINUOUS_ORDERS = "Steer", "Stop"
"""The orders that a game may give in every frame, for as long as a key is held."""
RETRY_EVERY = 0.5
MAX_UNREAD = 60 * UPDATES_A_SECOND


class Connection:
    """A WebSocket to a server, run on a background thread. Updates arrive in `inbox`."""

    def __init__(self, url: str, hello: Hello, tls: SSLContext | None, timeout: float) -> None:
        self.inbox: deque[Update] = deque()
        self.connected = False
        self._url, self._hello, self._tls, self._timeout = url, hello, tls, timeout
        self._outbox: list[Request] = []
        self._has_output = asyncio.Event()
        self._last: tuple[Request | None, float] = None, 0
        self._heard_at = time.perf_counter()
        self._io_thread = EventLoopThread()
        self._running = self._io_thread.start(self._run())

    def check(self) -> None:
        """Raise the error that ended the connection permanently, if there is one."""
        if self._running.cancelled():
            raise Error("this client is closed")
        if self._running.done():
            self._running.result()

    def close(self) -> None:
        """Close the socket, and wait for its thread to end."""
        self._io_thread.close()

    def send(self, order: Request) -> None:
        """Queue an order. It is dropped while disconnected, or if it repeats recent steering."""
        (last, sent_at), now = self._last, time.perf_counter()
        if order.name in CONTINUOUS_ORDERS and order == last and now - sent_at < REPEAT_AFTER:
            return
        if len(data := encode(order)) > LARGEST_ORDER:
            raise Error(f"an order takes {len(data)} bytes, past the limit of {LARGEST_ORDER}")
        if self.connected:
            self._last = order, now
            self._io_thread.loop.call_soon_threadsafe(self._post, order)

    def _post(self, order: Request) -> None:
        # Such an order supersedes an unsent one for the same units.
        if order.name in (*CONTINUOUS_ORDERS, "Face"):
            same = order.name, order.fields["units"]
            self._outbox = [
                each for each in self._outbox if (each.name, each.fields["units"]) != same
            ]
        self._outbox.append(order)
        self._has_output.set()

    async def _run(self) -> None:
        while True:
            try:
                await self._run_session()
            except ConnectionClosed as closed:
                reason = printable(closed.rcvd.reason) if closed.rcvd else ""
                if closed.rcvd and closed.rcvd.code == REFUSED:
                    raise Error(f"the server says: {reason}") from None
                if closed.sent and closed.sent.code == CloseCode.MESSAGE_TOO_BIG:
                    raise Error(f"a message is too large: {closed.sent.reason}") from None
                self._raise_unless_retrying(reason or "the connection broke")
            except (OSError, EOFError, ValueError, WebSocketException) as error:
                self._raise_unless_retrying(printable(str(error), 200) or "there is no answer")
            await asyncio.sleep(RETRY_EVERY)
            while self.inbox:
                await asyncio.sleep(RETRY_EVERY)
                self._heard_at = time.perf_counter()

    def _raise_unless_retrying(self, cause: str) -> None:
        if not self._hello.player:
            raise Error(f"cannot join: {cause}") from None
        if time.perf_counter() - self._heard_at > self._timeout:
            raise Error(f"the server is lost: {cause}") from None

    async def _run_session(self) -> None:
        connection = await connect(
            self._url,
            compression=None,
            proxy=None,
            max_size=LARGEST_UPDATE,
            max_queue=1,
            ping_interval=5,
            close_timeout=1,
            logger=SILENT_LOGGER,
            ssl=self._tls or self._url.startswith("wss:") or None,
        )
        writing = asyncio.create_task(self._write(connection))
        try:
            await connection.send(encode(self._hello))
            await self._read(connection)
        finally:
            self.connected = False
            writing.cancel()
            await connection.close()

    async def _read(self, connection: ClientConnection) -> None:
        """Receive updates into `inbox`. Return if the game stops reading, to bound the memory."""
        sizes: deque[int] = deque()
        while len(self.inbox) < MAX_UNREAD and sum(sizes) < LARGEST_UPDATE:
            async with asyncio.timeout(self._timeout):
                data = await connection.recv()
            update = decode(data, Update)
            if update.welcome:
                self._hello.player = update.welcome.player
            elif not self.connected:
                raise Error("it sent an update before its level")
            self.connected, self._heard_at = True, time.perf_counter()
            while len(sizes) > len(self.inbox):
                sizes.popleft()
            sizes.append(len(data))
            self.inbox.append(update)

    async def _write(self, connection: ClientConnection) -> None:
        self._outbox = []
        with suppress(ConnectionClosed):
            while await self._has_output.wait():
                self._has_output.clear()
                orders, self._outbox = self._outbox, []
                for order in orders:
                    await connection.send(encode(order))
                await asyncio.sleep(SEND_EVERY)
