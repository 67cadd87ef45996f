"""A document's cases as JUnit XML."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from calibrant.reports.document import Document
from calibrant.reports.wording import printable


def render(document: Document) -> str:
    """An inconclusive case is a failure of that type: CI servers show a skipped test as green."""
    counts = {
        "name": printable(document.title),
        "tests": str(len(document.cases)),
        "failures": str(sum(case.verdict != "pass" for case in document.cases)),
        "errors": "0",
    }
    suites = Element("testsuites", counts)
    suite = SubElement(suites, "testsuite", counts)
    for case in document.cases:
        lines = [printable(line) for line in case.lines]
        test = SubElement(suite, "testcase", classname="calibrant", name=printable(case.name))
        if case.verdict == "pass":
            detail = SubElement(test, "system-out")
        else:
            detail = SubElement(test, "failure", type=case.verdict, message=lines[0])
        detail.text = "\n".join(lines)
    indent(suites)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{tostring(suites, encoding="unicode")}\n'
