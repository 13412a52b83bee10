"""What Apprise really sends to each kind of channel."""

import json

import pytest
import requests

from agents.alerting.channel import open_channels
from agents.alerting.messages import Composer
from tests.agents.alerting.alerts import alert
from tests.support.channels import mailbox, webhook

MARKUP = "<b>fett</b> <!channel> <at>Chefin</at> @room [Klick](http://x.test) =?utf-8?q?=0Aa?="
FINDING = {"text": "description", "reason": MARKUP, "quote": "Alle lügen."}
HOSTILE = alert(1, id="a/b c&d", title=f"Titel\r\nBcc: x@example.org\n{MARKUP}", findings=[FINDING])
LINK = "https://review.test/item?id=a%2Fb%20c%26d"
COMPOSER = Composer("de", "https://review.test")
SLACK = "slack://T1JJ3T3L2/A1BRTD4JD/TIiajkdnlazkcOXrIdevi7FQ"


def deliver(url, alerts):
    return [each.send(COMPOSER.compose(alerts, each.fits)) for each in open_channels(url)]


@pytest.fixture
def chat(monkeypatch):
    """Every HTTP request goes to the local webhook, whatever service it is meant for."""
    request = requests.Session.request
    with webhook() as hook:
        monkeypatch.setattr(
            requests.Session,
            "request",
            lambda self, method, url, **rest: request(
                self, method, f"http://{hook.address}", **rest
            ),
        )
        yield hook


def test_a_mail_is_plain_text_with_title_level_findings_and_link():
    with mailbox() as box:
        assert deliver(box.url, [HOSTILE]) == [True]
    (mail,) = box.messages
    assert (mail["Bcc"], mail.get_content_type()) == (None, "text/plain")
    assert mail["Subject"].startswith("Neutralität prüfen: Titel Bcc: x@example.org <b>")
    assert "\n" not in mail["Subject"]
    assert mail.get_content().splitlines() == [
        f"Titel Bcc: x@example.org {MARKUP}",
        "Stufe 1 (nicht neutral)",
        f"• {MARKUP}",
        "  „Alle lügen.“",
        f"Prüfen: {LINK}",
    ]


def test_an_html_mail_escapes_the_text():
    with mailbox() as box:
        deliver(f"{box.url}&format=html", [HOSTILE])
    page = box.messages[0].get_body(["html"]).get_content()
    assert "&lt;b&gt;fett" in page
    assert "<b>" not in page


def test_each_recipient_is_a_channel_so_that_one_who_bounces_fails_alone():
    with mailbox() as box:
        assert deliver(f"{box.url},gone@example.org", [alert(1)]) == [True, False]
    assert [mail["To"] for mail in box.messages] == ["editors@example.org"]


@pytest.mark.parametrize(
    "url",
    [
        SLACK,
        f"{SLACK}?blocks=yes",
        f"{SLACK}?format=markdown",
        "workflows://127.0.0.1:443/flow/signature",
        "matrix://token@127.0.0.1/!room:review.test?discovery=no&mode=off",
        "matrix://token@127.0.0.1/!room:review.test?discovery=no&mode=off&format=html",
        "mmost://127.0.0.1/token",
    ],
)
def test_a_chat_gets_no_mention_tag_or_link_but_ours(chat, url):
    if url.startswith("matrix"):
        chat.reply = b'{"room_id": "!room:review.test", "user_id": "@bot:review.test"}'
    assert deliver(url, [HOSTILE]) == [True]
    sent = json.dumps(chat.messages[-1], ensure_ascii=False)
    assert LINK in sent
    assert "fett" in sent
    for markup in ("<b>", "<!channel>", "<at>", "@room", "](http://x", "<http://x", "mention"):
        assert markup not in sent


def test_a_digest_keeps_within_the_channels_limit_and_counts_what_it_leaves_out(chat):
    deliver(f"{SLACK}?blocks=yes", [alert(n, level=2 if n else 0) for n in range(500)])
    heading, section, _ = chat.messages[0]["attachments"][0]["blocks"]
    text = section["text"]["text"]
    assert heading["text"]["text"] == "Neutralität prüfen: 500 Materialien"
    assert 2800 < len(text) <= 3000
    assert text.startswith("1 × Stufe 0 (manipulativ)\n499 × Stufe 2")
    assert text.endswith(f"… und {500 - text.count('/item?id=')} weitere")


def test_a_message_sheds_its_findings_and_keeps_its_link():
    def shorter_than(most):
        return lambda message: len(str(message.lines)) < most

    long = alert(1, findings=[FINDING] * 3)
    lengths = [len(COMPOSER.compose([long], shorter_than(most)).lines) for most in (2000, 400, 0)]
    assert lengths == [9, 5, 1]
    assert COMPOSER.compose([long], shorter_than(0)).lines[0].link.endswith("id=item-1")


@pytest.mark.parametrize("level_of_the_other_text", [None, 2])
def test_a_refusal_in_english(level_of_the_other_text):
    refusal = alert(1, cause="refused", level=level_of_the_other_text, title="")
    message = Composer("en", "").compose([refusal], lambda _: True)
    assert [line.text[:17] for line in message.lines] == ["item-1", "The model refused", "Review"]
