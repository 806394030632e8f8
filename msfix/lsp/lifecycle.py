"""What the specification asks of a server and pygls leaves out: the life cycle, and an answer to each request."""

from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.protocol import LanguageServerProtocol


class Lifecycle(LanguageServerProtocol):
    is_initialized = False
    is_shut_down = False

    def structure_message(self, data: dict[str, Any]) -> Any:
        try:
            return super().structure_message(data)
        except JsonRpcException as error:
            if "id" in data and "method" in data:
                self._send_response(data["id"], error=error.to_response_error())
            raise

    def handle_message(self, message: Any) -> None:
        method = getattr(message, "method", None)
        if method in (None, types.EXIT):
            super().handle_message(message)
        elif self.is_shut_down:
            self._decline(message, types.ErrorCodes.InvalidRequest, "The server has been shut down.")
        elif not self.is_initialized and method != types.INITIALIZE:
            self._decline(message, types.ErrorCodes.ServerNotInitialized, "The server has not been initialized.")
        else:
            self.is_initialized, self.is_shut_down = True, method == types.SHUTDOWN
            super().handle_message(message)

    def _decline(self, message: Any, code: types.ErrorCodes, reason: str) -> None:
        """A request gets an error, and a notification is dropped."""
        if hasattr(message, "id"):
            self._send_response(message.id, error=types.ResponseError(code.value, reason))
