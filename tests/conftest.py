"""Fixtures for every test. They live in tests/support/, which conformance/ loads with the same `pytest_plugins`.

Browser tests use dist/ as it is, so run `npm run build -- --fast` first. They are plain `def` tests.

    def test_answers(tab, tiny_url):
        text = tab.run("const model = await tabside.loadLanguageModel(arg); ...; return result.text", tiny_url)

Pages (an uncaught error on one fails the test)
    tab             A Tab that the module's tests share, with `window.tabside` and `window.testing`.
                    `tab.run(body, arg, timeout=60)` runs an async function body, and raises ScriptError
                    (`code`, `message`) if it throws. `tab.page` is Playwright's page.
    new_tab         `new_tab(site, url=, webgpu=, flags=, executable=, beside=, **context_options)`, all optional:
                    a fresh Tab for this test. With `url` it opens that page and loads nothing into it;
                    `beside=tab` shares that tab's storage.
    new_module_tab  The same, for the whole module. Override `module_tab` with it to change what `tab` is.

Servers (loopback; an empty page at /, dist/ at /dist/, the `files` folder at /files/)
    site            Cross-origin isolated. `site.url`, `site.requests`, and these, which each return a URL:
                    `write(name, content)`, `mount(prefix, file_or_folder)`, `route(path, starlette_handler)`,
                    `bundle(ts_or_tsx_path_or_source)`.
    plain_site      Not isolated, so without threads.
    serve           `serve(headers)`: another origin, with exactly these headers.

A tiny llama with random weights (tests/support/tiny_model.py makes variants)
    tiny_gguf       The path of its GGUF file.
    tiny_url        The same file's address on any site: /files/tiny.gguf.
    tiny_checkpoint Its safetensors folder.
"""

from hypothesis import HealthCheck, settings

pytest_plugins = ["tests.support.fixtures"]

settings.register_profile("seeded", derandomize=True, deadline=None, suppress_health_check=[HealthCheck.too_slow])
settings.load_profile("seeded")
