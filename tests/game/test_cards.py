import pytest

from fourkind_env import Card, InputError, Rank, Suit
from fourkind_env.cards import DECK, distinct_cards


@pytest.mark.parametrize(
    "text",
    ["10D", "td", "10♦", "10♢", "10♦\ufe0f", "ten of diamonds", " TEN  Of Diamond\r\n", "10 d"],
)
def test_a_card_is_read_as_people_write_it(text):
    card = Card.parse(text)
    assert (card.rank, card.suit) == (8, Suit.DIAMONDS)
    assert (card.code, str(card)) == ("10D", "Ten of Diamonds")


def test_every_card_reads_back_from_its_code_and_its_name():
    assert len(set(DECK)) == 52
    assert (Rank.TWO, Rank.ACE) == (0, 12)
    for spell in (str, lambda card: card.code):
        assert tuple(Card.parse(spell(card)) for card in DECK) == DECK
        for separator in (" ", ", ", ",", "\n", ";"):
            assert distinct_cards(separator.join(map(spell, DECK))) == DECK


@pytest.mark.parametrize(
    "text", ["", "1D", "11H", "Q", "QHH", "QH QD", "\x1b[2J", "Q" * 10**6, None]
)
def test_anything_else_is_refused_in_one_short_plain_line(text):
    with pytest.raises(InputError, match="unknown card") as caught:
        Card.parse(text)
    assert str(caught.value).isprintable()
    assert len(str(caught.value)) < 200


def test_a_card_has_a_real_rank():
    with pytest.raises(InputError, match="13"):
        Card(13, 0)
