import asyncio
import json

from tabside._port.peer import Peer


async def test_events_share_messages_but_keep_their_order_and_never_wait_for_more():
    sent = []

    async def serve(method, value, context):
        for number in range(200):
            context.emit(number)
        await peer.call("engine.stream", emit=context.emit)
        context.emit("last")

    async def receive(kind, value):
        peer.receive(json.dumps({"type": kind, "id": 0, "method": "model.generate", "value": value}))
        at_once = sent.copy()
        await asyncio.sleep(0.01)
        return at_once

    peer = Peer(lambda text, _: sent.append(json.loads(text)), serve)
    await receive("call", None)
    assert [message["type"] for message in sent] == ["event", "event", "call"]
    assert sent[0]["value"] + sent[1]["value"] == list(range(200))
    assert (await receive("event", ["token"]))[-1]["value"] == ["token"]
    await receive("return", None)
    assert [(message["type"], message["value"]) for message in sent[4:]] == [("event", ["last"]), ("return", None)]
