"""The HTML report, and the exhibits that go into a paper."""
