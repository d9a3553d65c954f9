"""Makes reports of compiles, and reads them as a browser would."""

import subprocess
from html.parser import HTMLParser

from cache_site import find_command

MARKUP = "</pre></div><script>document.title = 'run'</script><img src=x> &amp; é"

SOURCE = f"""\
import tilec as ct


@ct.kernel
def scale(x, out):
    t = ct.load(x, (ct.bid(0), 0), (32, 64))  # {MARKUP}
    ct.assert_(t == t, "{MARKUP}")
    ct.store(out, (ct.bid(0), 0), ct.exp(t))
"""
LOAD, STORE = 6, 8
SIGNATURE = "scale(float32[:,::1], float32[:,::1]@16)"


def write_report(folder, source=None, signature=SIGNATURE, target="sm_80", name="k<b>.py"):
    (folder / name).write_bytes(source or SOURCE.encode())
    options = ["--kernel", signature, "--target", target, "--report", "report.html"]
    subprocess.run([find_command("tile-compile"), name, *options], cwd=folder, check=True)
    return folder / "report.html"


class Element:
    def __init__(self, tag, attributes=(), parent=None):
        self.tag, self.attributes, self.parent = tag, dict(attributes), parent
        self.children, self.text = [], ""

    def find(self, tag, **wanted):
        found = []
        for child in self.children:
            given = {name: child.attributes.get(name.replace("_", "-")) for name in wanted}
            found += [child] if (child.tag, given) == (tag, wanted) else []
            found += child.find(tag, **wanted)
        return found


class Reader(HTMLParser):
    def __init__(self):
        super().__init__()
        self.root = self.open = Element("")

    def handle_starttag(self, tag, attributes):
        self.open.children.append(Element(tag, attributes, self.open))
        if tag != "meta":
            self.open = self.open.children[-1]

    def handle_endtag(self, tag):
        assert tag == self.open.tag
        self.open = self.open.parent

    def handle_data(self, data):
        element = self.open
        while element:
            element.text += data
            element = element.parent


def parse(text):
    reader = Reader()
    reader.feed(text)
    assert reader.open is reader.root
    return reader.root
