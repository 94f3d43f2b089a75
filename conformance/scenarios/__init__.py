"""Each scenario is written once. conformance/harness/case.py explains `case`."""
