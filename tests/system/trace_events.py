"""Checks a timeline for what makes Perfetto's JSON importer drop or misplace an event."""
import json
import sys

with open(sys.argv[1], encoding="utf-8") as file:
    events = json.load(file)["traceEvents"]
named = {(event["pid"], event["tid"]) for event in events if event["ph"] == "M"}
busy_until = {}
for event in sorted(events, key=lambda event: event.get("ts", 0)):
    track = event["pid"], event["tid"]
    assert event["ph"] in "MXC" and event["name"] and track in named, event
    if event["ph"] != "M":
        assert 0 <= event["ts"] * 1000 < 2**63, event
    if event["ph"] == "C":
        assert [type(value) in (int, float) for value in event["args"].values()] == [True], event
    if event["ph"] == "X":
        assert event["dur"] >= 0 and event["ts"] >= busy_until.get(track, 0), event
        busy_until[track] = event["ts"] + event["dur"]
