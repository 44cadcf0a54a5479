"""The inputs from which each fuzz target starts."""

import json


def _error(status: str, *details: dict[str, object], message: str = "m") -> str:
    return json.dumps({"error": {"status": status, "message": message, "details": details}})


_BLOCKS = {
    "android": {"ttl": "3.5s", "priority": "high", "data": {"a": "b"}, "collapseKey": None},
    "apns": {"headers": {"apns-priority": "5"}, "payload": {"aps": {"badge": 1}}},
    "webpush": {"headers": {"TTL": "1", "Topic": "t"}, "fcm_options": {"link": "https://a.test"}},
}
_KEY = {
    "type": "service_account",
    "project_id": "demo",
    "private_key_id": "1",
    "private_key": "-----BEGIN PRIVATE KEY-----\nMAA=\n-----END PRIVATE KEY-----\n",
    "client_email": "a@demo.test",
    "token_uri": "https://127.0.0.1/token",
}
_MESSAGE = {"token": "t", "notification": {"title": "é", "body": "b"}, "data": {"notify_id": "7"}}

SEEDS: dict[str, list[str | bytes]] = {
    "content": [
        '{}|Title|a "b"\n\x01|data',
        '{"image": "https://a.test/i", "link": "https://a.test", "collapse_key": 7}|👩‍👩‍👧|🇰🇷é́|',
        json.dumps(_BLOCKS) + "|t|한국어|d",
    ],
    "emulator_request": [
        json.dumps({"message": _MESSAGE | _BLOCKS}),
        json.dumps({"validate_only": True, "message": {"topic": "a", "android": {"x": [1e9]}}}),
    ],
    "fcm_answer": [
        _error("NOT_FOUND", {"@type": "x.FcmError", "errorCode": "UNREGISTERED"}),
        _error("INVALID_ARGUMENT", {"fieldViolations": [{"field": "message.token"}]}),
        _error("X", {"@type": "x.ApnsError", "reason": "BadDeviceToken"}, message="is too big"),
        _error("PERMISSION_DENIED", {"@type": "x.ErrorInfo", "reason": "SERVICE_DISABLED"}),
    ],
    "hint": ["7", "9223372036854775807"],
    "key_file": [json.dumps(_KEY), json.dumps({"type": "한" * 13}, ensure_ascii=False)],
    "names": ["\ufeff Straße\u200b ", "¨ﬁ①Ǆ", "123E4567-e89b-12d3-a456-426614174000", "Etc/GMT+9"],
    "progress": [
        '{"error":"e","retries":1,"devices":{"-7":["held","a",true]}}|3 503|4 429|5|7|0|1 é',
    ],
    "properties": [
        "\ufeff# note\r\nsecurity.protocol = SASL_SSL\r\nsasl.mechanism=scram-sha-256\r\n",
        "linger.ms=5\ndebug=broker,topic\nacks=all\nsasl.jaas.config=x\nenable.idempotence=true",
    ],
    "protocol": [
        b"\x94\x92\x92\x01\x02\x90\x10\x08\x00",
        b"\x92\x91\x93\x01\x02\x91\x95\x01\x02\x03\x00\xa1x\x91\x92\x01\x02",
        b"\x96\x91\x9a\x01\x01\x00\xc2\xa1t\xa0\xa0\xa0\x05\x91\x96\x01\x01\xa1t\x00\x00\xa0"
        b"\x92\x00\x00\x92\x90\x90\x00\x00\xc3",
    ],
}
