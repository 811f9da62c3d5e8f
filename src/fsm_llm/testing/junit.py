"""A report as JUnit XML, which CI services read."""

from __future__ import annotations

import re
from itertools import groupby
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from fsm_llm.testing.outcomes import Outcome, Report

# XML cannot hold these, not even as references.
_FORBIDDEN = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def junit_xml(report: Report) -> str:
    """A suite for each file. Too little coverage is a failed test of its own."""
    root = Element("testsuites", name="fsm-llm")
    for file, tests in groupby(report.tests, lambda test: test.file):
        suite = SubElement(root, "testsuite", name=file)
        for test in tests:
            _add(suite, test)
    if report.min_coverage:
        suite = SubElement(root, "testsuite", name="coverage")
        for each in report.coverage:
            case = SubElement(suite, "testcase", classname="coverage", name=each.flow, time="0")
            if each in report.undercovered:
                missed = map(str, (*each.states.missed, *each.transitions.missed))
                SubElement(case, "failure", message=each.summary).text = "\n".join(missed)
    for parent in (root, *root):
        for key, tag in (("tests", "testcase"), ("failures", "failure"), ("skipped", "skipped")):
            parent.set(key, str(len([*parent.iter(tag)])))
        seconds = sum(float(case.attrib["time"]) for case in parent.iter("testcase"))
        parent.attrib |= {"errors": "0", "time": f"{seconds:.3f}"}
    indent(root)
    text = _FORBIDDEN.sub(lambda match: ascii(match[0])[1:-1], tostring(root, "unicode"))
    return f'<?xml version="1.0" encoding="utf-8"?>\n{text}\n'


def _add(suite: Element, test: Outcome) -> None:
    case = SubElement(suite, "testcase", classname=test.file, name=test.name, file=test.file)
    case.attrib |= {"line": str(test.line or 1), "time": f"{test.seconds:.3f}"}
    properties = SubElement(case, "properties")
    for name, value in (("mode", test.mode), ("tries", len(test.trials)), ("passes", test.passes)):
        SubElement(properties, "property", name=name, value=str(value))
    if test.status == "skipped":
        SubElement(case, "skipped", message=test.skipped)
    elif test.status == "failed":
        failure = SubElement(case, "failure", message=test.failures[0].message)
        failure.text = "\n".join(test.explanation())
    if test.notes:
        SubElement(case, "system-out").text = "\n".join(map(test.located, test.notes))
