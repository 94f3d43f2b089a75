"""A page with the built package loaded."""

from . import DIST

MODULES = {"tabside": "tabside.js", "testing": "testing.js"}

# The body is part of the evaluated text, so it needs no `eval` and runs under any content security policy.
RUN = """async ([arg, seconds]) => {
  let timer;
  const late = new Promise((_, reject) => {
    timer = setTimeout(() => reject(new Error(`The script did not settle in ${seconds} s`)), seconds * 1000);
  });
  try {
    return { value: await Promise.race([(async () => { BODY \n})(), late]) };
  } catch (error) {
    const chain = [];
    for (let link = error; link && chain.length < 5; link = link.cause) chain.push(link.stack || String(link));
    return { error: { code: error?.code, message: String(error?.message ?? error), trace: chain.join('\\nfrom ') } };
  } finally {
    clearTimeout(timer);
  }
}"""


class ScriptError(Exception):
    """What a script threw. `code` is that of a TabsideError, or None."""

    def __init__(self, code, message, trace):
        super().__init__(f"[{code}] {message}\n{trace}")
        self.code = code
        self.message = message


class Tab:
    """`page` is Playwright's. `errors` holds uncaught errors and rejections; clear it if a test expects some."""

    def __init__(self, page):
        self.page = page
        self.errors = []
        page.on("pageerror", lambda error: self.errors.append(error.stack or error.message))
        page.on("console", lambda message: print(f"console.{message.type}: {message.text}"))

    def load(self, site):
        """Opens the site's empty page, or opens it again, and sets `window.tabside` and `window.testing`."""
        self.page.goto(site.url)
        for name, file in MODULES.items():
            if (DIST / file).exists():
                self.run(f"window.{name} = await import('/dist/{file}')")

    def run(self, body, arg=None, *, timeout=60):
        """Runs the body of an async function of `arg`, and returns what it returns."""
        outcome = self.page.evaluate(RUN.replace("BODY", body), [arg, timeout])
        if "error" in outcome:
            raise ScriptError(**outcome["error"])
        return outcome.get("value")
