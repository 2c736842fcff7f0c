"""Checks a captured webhook with the Standard Webhooks reference library: verify_webhook.py SECRET POST_JSON"""

import json
import sys
from pathlib import Path

from standardwebhooks import Webhook

post = json.loads(Path(sys.argv[2]).read_text(encoding="utf-8"))
event = Webhook(sys.argv[1]).verify(post["body"], post["headers"])
assert event["id"] == post["headers"]["webhook-id"]
