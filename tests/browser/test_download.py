"""Each fault that a download can meet, against a real server on another origin."""

import hashlib
import random

import pytest

from tests.support.faulty_server import Answer, FaultyServer
from tests.support.tab import ScriptError

BODY = random.Random(0).randbytes(3_000_000)
OTHER = BODY[::-1]
SHA = hashlib.sha256(BODY).hexdigest()
SETUP = """
Object.assign(window, await import(arg));
window.get = async (url, options = {}) => {
  const blob = await download(url, { signal: new AbortController().signal, ...options });
  return [...new Uint8Array(await crypto.subtle.digest('SHA-256', await blob.arrayBuffer()))]
    .map((byte) => byte.toString(16).padStart(2, '0')).join('');
};
window.stored = async (url) => Boolean(await caches.match(url));
"""


@pytest.fixture(scope="module")
def module_url(site):
    return site.bundle("export * from './worker/shared/download.ts'")


@pytest.fixture(scope="module")
def module_tab(new_module_tab, module_url):
    tab = new_module_tab()
    tab.run(SETUP, module_url)
    return tab


@pytest.fixture
def server():
    server = FaultyServer()
    yield server
    server.stop()


def get(tab, url, **options):
    return tab.run("return get(...arg)", [url, options])


def failure(tab, url, **options):
    with pytest.raises(ScriptError) as caught:
        get(tab, url, **options)
    assert url in caught.value.message
    assert not tab.run("return stored(arg)", url)
    return caught.value


def progress_of(tab, urls):
    script = """const events = [];
    const context = { signal: new AbortController().signal, emit: (event) => events.push(event) };
    await downloadAll(arg.map((url) => ({ url })), 'm', context);
    return events"""
    return tab.run(script, urls)


def test_a_stored_file_loads_with_its_server_gone(tab, server):
    url = server.offer("/m", Answer(BODY))
    assert get(tab, url) == SHA
    server.stop()
    assert get(tab, url) == get(tab, url, sha256=SHA) == SHA
    assert server.ranges("/m") == [None]


def test_the_stored_format_is_the_documented_one(tab):
    script = """const headers = { 'tabside-model': 'm', 'tabside-sha256': arg[1] };
    await (await caches.open('tabside-models-v1')).put(arg[0], new Response('kept', { headers }));
    return get(arg[0], { sha256: arg[1] })"""
    sha = hashlib.sha256(b"kept").hexdigest()
    assert tab.run(script, [tab.page.url + "not-on-the-server", sha]) == sha


def get_through_a_drop(tab, server, body, *later):
    """A browser discards what it has buffered when a connection fails, so the drop waits until all is read."""
    dropped = Answer(body, hold_after=1_000_000, drop_after=1_000_000)
    url = server.offer("/m", dropped, *later)
    tab.run(
        "await new Promise((resolve) => { window.pending = get(arg, { onBytes: (n) => n === 1e6 && resolve() }) })", url
    )
    dropped.release.set()
    return tab.run("return pending")


def test_a_dropped_connection_is_resumed(tab, server):
    assert get_through_a_drop(tab, server, BODY, Answer(status=502), Answer(BODY)) == SHA
    assert server.ranges("/m") == [None, "bytes=1000000-", "bytes=1000000-"]


def test_starts_again_where_the_server_cannot_resume(tab, server):
    assert get_through_a_drop(tab, server, BODY, Answer(BODY, ranges=False)) == SHA


def test_a_file_that_changed_meanwhile_is_not_spliced(tab, server):
    assert get_through_a_drop(tab, server, OTHER, Answer(BODY, modified="Sat, 02 Jan 2027 00:00:00 GMT")) == SHA


def test_a_busy_server_is_asked_again_but_a_missing_file_is_not(tab, server):
    assert get(tab, server.offer("/busy", Answer(status=503), Answer(BODY))) == SHA
    error = failure(tab, server.url + "/missing")
    assert (error.code, "404" in error.message, len(server.ranges("/missing"))) == ("DOWNLOAD_FAILED", True, 1)


def test_gives_up_on_a_connection_that_always_drops(tab, server):
    url = server.offer("/m", Answer(BODY, drop_after=1000, ranges=False))
    assert failure(tab, url).code == "DOWNLOAD_FAILED"
    server.offer("/m", Answer(BODY))
    assert get(tab, url) == SHA


@pytest.mark.parametrize(
    ("answer", "options", "words"),
    [
        (Answer(b"\xef\xbb\xbf\n<!DOCTYPE HTML><title>App</title>"), {}, "web page"),
        (Answer(b"version https://git-lfs.github.com/spec/v1\n"), {}, "Git LFS"),
        (Answer(b""), {}, "empty"),
        (Answer(BODY, drop_after=1000, announces_length=False), {"size": len(BODY)}, "only 1000"),
        (Answer(BODY), {"size": 1000}, "larger"),
    ],
    ids=["html", "lfs", "empty", "partial", "larger"],
)
def test_what_is_not_the_file_is_never_stored(tab, server, answer, options, words):
    error = failure(tab, server.offer("/m", answer), **options)
    assert error.code == "DOWNLOAD_FAILED"
    assert words in error.message


@pytest.mark.parametrize("case", [str.lower, str.upper])
def test_sha256(tab, server, case):
    url = server.offer("/m", Answer(OTHER), Answer(BODY))
    assert failure(tab, url, sha256=case(SHA)).code == "HASH_MISMATCH"
    assert get(tab, url, sha256=case(SHA)) == get(tab, url, sha256=case(SHA)) == SHA
    assert len(server.ranges("/m")) == 2


def test_a_stored_file_with_another_hash_is_replaced(tab, server):
    url = server.offer("/m", Answer(OTHER), Answer(BODY))
    assert get(tab, url) != SHA
    assert get(tab, url, sha256=SHA) == get(tab, url) == SHA


def test_a_fresh_file_follows_the_server_and_outlives_it(tab, server):
    url = server.offer("/m", Answer(OTHER), Answer(BODY))
    assert get(tab, url, fresh=True) != SHA
    assert get(tab, url, fresh=True) == SHA
    server.stop()
    assert get(tab, url, fresh=True) == SHA


def test_a_fresh_file_outlives_a_busy_server_but_not_its_removal(tab, server):
    url = server.offer("/m", Answer(BODY), Answer(status=503), Answer(status=404))
    assert [get(tab, url, fresh=True), get(tab, url, fresh=True)] == [SHA, SHA]
    with pytest.raises(ScriptError, match="404"):
        get(tab, url, fresh=True)


def test_two_tabs_fetch_a_file_once(new_tab, module_url, server):
    answer = Answer(BODY, hold_after=1_000_000)
    url = server.offer("/m", answer)
    first = new_tab()
    tabs = [first, new_tab(beside=first)]
    for each in tabs:
        each.run(SETUP, module_url)
        each.run("window.pending = get(arg)", url)
    first.page.wait_for_function("navigator.locks.query().then(({ pending }) => pending.length === 1)")
    answer.release.set()
    assert [each.run("return pending") for each in tabs] == [SHA, SHA]
    assert server.ranges("/m") == [None]


@pytest.mark.parametrize("announces_length", [True, False])
def test_full_storage_gives_an_uncached_run(new_tab, module_url, site, server, announces_length):
    tab = new_tab()
    tab.run(SETUP, module_url)
    session = tab.page.context.new_cdp_session(tab.page)
    session.send("Storage.overrideQuotaForOrigin", {"origin": site.url, "quotaSize": 500_000})
    url = server.offer("/m", Answer(BODY, announces_length=announces_length))
    assert get(tab, url, sha256=SHA) == SHA
    assert not tab.run("return stored(arg)", url)


def test_a_file_that_fits_neither_in_storage_nor_in_memory_is_storage_full(new_tab, module_url, site, server):
    tab = new_tab()
    tab.run(SETUP, module_url)
    session = tab.page.context.new_cdp_session(tab.page)
    session.send("Storage.overrideQuotaForOrigin", {"origin": site.url, "quotaSize": 500_000})
    tab.run("Response.prototype.blob = async () => { throw new TypeError('Failed to fetch') }")  # as Chromium says it
    url = server.offer("/m", Answer(BODY))
    error = failure(tab, url)
    assert (error.code, url in error.message) == ("STORAGE_FULL", True)


def test_blocked_storage_gives_an_uncached_run(new_tab, module_url, server):
    tab = new_tab()
    tab.run(SETUP, module_url)
    tab.run("caches.open = async () => { throw new DOMException('Denied', 'SecurityError') }")
    url = server.offer("/m", Answer(BODY))
    assert get(tab, url) == get(tab, url) == SHA
    assert len(server.ranges("/m")) == 2


def test_one_bar_with_the_total_known_early_and_on_cached_loads_too(tab, server):
    urls = [
        server.offer("/a", Answer(BODY, drop_after=2_000_000), Answer(BODY)),
        server.offer("/b", Answer(BODY[:1000])),
    ]
    fetched, cached = progress_of(tab, urls), progress_of(tab, urls)
    total = len(BODY) + 1000
    loaded = [event["loadedBytes"] for event in fetched]
    assert loaded == sorted(loaded)
    assert next(event for event in fetched if event["totalBytes"])["loadedBytes"] < total
    for events in (fetched, cached):
        assert {event["totalBytes"] for event in events} <= {None, total}
        assert (events[-1]["loadedBytes"], events[-1]["fraction"]) == (total, 1)


def test_a_compressed_answer_never_passes_its_total(tab, server):
    events = progress_of(tab, [server.offer("/m", Answer(b"0123456789" * 300_000, compressed=True))])
    assert all((event["fraction"] or 0) <= 1 for event in events)
    assert events[-1]["totalBytes"] == 3_000_000


def test_one_signal_stops_every_file_and_keeps_none(tab, server):
    held = Answer(BODY, hold_after=1_000_000)
    urls = [server.offer("/a", held), server.offer("/b", held)]
    script = """const stop = new AbortController();
    const emit = ({ loadedBytes }) => loadedBytes && stop.abort();
    const error = await downloadAll(arg.map((url) => ({ url })), 'm', { signal: stop.signal, emit }).catch((e) => e);
    return [error.name, ...await Promise.all(arg.map(stored))]"""
    assert tab.run(script, urls) == ["AbortError", False, False]
    held.release.set()
    assert get(tab, urls[0]) == SHA
