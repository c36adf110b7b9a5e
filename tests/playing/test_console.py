import io
import re
import shlex
from pathlib import Path

import pytest
from helpers import SAMPLES, SIZES, gave_away_the_nines

from fourkind_agents.cli import main
from fourkind_agents.playing import narration
from fourkind_env import load_record
from fourkind_env.records import serialize_record

DECK = "QH 7H 8H 7D AH AD 5C 2S 5S 6D QD 5D KS 9D QS 6S 4C 7S 10D KD 3D 3C 7C"
EXAMPLE = ["play", "--opponent", "greedy", "--first", 1, "--deck", DECK, "--seed", 1]
ANSWERS = shlex.split("1 2 1 2 1 2 5 2 5 2 3 2 5 2 5 1 1")
TRANSCRIPT = (SAMPLES / "example-game.txt").read_text("utf-8")
# Players 2 and 3 draw and throw away a Nine and a Seven, and player 4 a Three.
FOUR = "7H 7D 2C 4S  AH AD KH KD  QH QD JH JD  5H 5D 6H 6D  9C 7C 3C"
FOUR_PLAYERS = [
    "play",
    "--players",
    4,
    "--opponent",
    "greedy",
    "--first",
    2,
    "--deck",
    FOUR,
    "--seed",
    0,
]


def test_the_example_game_comes_out_word_for_word(fourkind):
    ran = fourkind(*EXAMPLE, answers=ANSWERS)
    assert ran == (0, TRANSCRIPT, "")
    computer = [line for line in ran.lines if line.startswith("I ")]
    assert computer[:4] == [
        "I will draw a new card.",
        "I will discard the Two of Spades",
        "I will pick up the Five of Spades",
        "I will discard the Six of Diamonds",
    ]
    assert (ran.lines.count("Your cards are:"), ran.lines[-1]) == (9, "You win!")


def test_answers_are_taken_as_people_type_them(fourkind):
    typed = ["\ufeffq♥\r", " Draw ", "five of spades", "d", "1.", "2\r", " 5 . ", "D", "(5)"]
    assert fourkind(*EXAMPLE, answers=[*typed, *ANSWERS[9:-2], "Pick up", "1"]).out == TRANSCRIPT


@pytest.mark.parametrize(
    "wrong",
    ["", "0", "6", "-1", "1 2", "AS", "q", "1.5", "\x1b[2J", "\0", "9" * 10**6],
    ids=lambda a: ascii(a[:5]),
)
@pytest.mark.parametrize("position", [0, 1])
def test_a_wrong_answer_gets_one_line_and_the_question_again(fourkind, wrong, position):
    lines = fourkind(
        *EXAMPLE, answers=[*ANSWERS[:position], wrong, *ANSWERS[position:]]
    ).out.splitlines()
    [at] = [index for index, line in enumerate(lines) if line.startswith("Please answer")]
    assert lines[at - 1] == lines[at + 1]
    assert lines[:at] + lines[at + 2 :] == TRANSCRIPT.splitlines()


def test_commands_work_at_every_question_and_change_nothing(fourkind):
    asking = [word for answer in ANSWERS for word in ("HELP", "hint", "cards", answer)]
    ran = fourkind(*EXAMPLE, answers=asking)
    remaining = iter(ran.out.splitlines())
    assert all(line in remaining for line in TRANSCRIPT.splitlines())
    for start in (narration.GOAL, "Your chance of winning", "Buried in"):
        assert sum(line.startswith(start) for line in ran.lines) == len(ANSWERS)
    assert "Player 2 is known to hold one Five." in ran.lines
    assert "Buried in the discard pile: one Two and one Queen." in ran.lines


@pytest.mark.parametrize("answer", ["four", "discard a Four", "3"])
def test_a_word_for_a_rank_means_the_rank_and_not_a_place(fourkind, answer):
    ran = fourkind("play", "--first", 1, "--deck", "7H 7D 4S 7C AH AD 5C 2S 7S", answers=[answer])
    assert ran.lines[-1] == "You win!"


def test_a_person_may_still_draw_when_asked_how_many(fourkind):
    assert "You drew" in fourkind(*FOUR_PLAYERS, answers=["1", "d"]).out


class Interrupting(io.StringIO):
    def readline(self, size=-1):
        raise KeyboardInterrupt


@pytest.mark.parametrize(
    ("answers", "status"), [([], 0), (["quit", "1"], 0), (Interrupting(), 130)]
)
def test_leaving_is_polite(fourkind, answers, status):
    ran = fourkind(*EXAMPLE, answers=answers)
    assert (ran.status, ran.lines[-1], ran.err) == (status, "Goodbye!", "")


@pytest.mark.parametrize(
    ("options", "deck", "last_line"),
    [
        ([], "2H 2D 2C 2S", "You win!"),
        (["--name", "Ada"], "2H 2D 2C 2S", "Player Ada wins!"),
        (["--name", "[red]A\x1b[2J\n!"], "2H 2D 2C 2S", r"Player [red]A\x1b[2J\n! wins!"),
        *((["--players", n], "2H 2D 2C 2S", "Player 1 wins!") for n in (1, 3, 4)),
        ([], "3H 4H 5H 6H 2H 2D 2C 2S", "I win!"),
        (["--players", 3], "3H 4H 5H 6H 2H 2D 2C 2S", "Player 2: I win!"),
    ],
)
def test_the_last_line_follows_the_winning_hand(fourkind, options, deck, last_line):
    ran = fourkind("play", "--deck", deck, "--first", 1, *options)
    hand = [f"Two of {suit}" for suit in ("Hearts", "Diamonds", "Clubs", "Spades")]
    assert (ran.status, ran.lines[-5:]) == (0, [*hand, last_line])


@pytest.mark.parametrize(
    "answers",
    [
        ["1", "2", "3 4"],
        ["p", "two", "2C, four of spades"],
        ["pick 2", "3", "4"],
        ["1", "pick up 2", "3", "4"],
        ["7c", "2c and 4"],
    ],
)
def test_picking_up_several_cards(fourkind, answers):
    ran = fourkind(*FOUR_PLAYERS, "--record", "game.json", answers=answers)
    assert ran.lines[0] == "Player 2: I will draw a new card."
    reach = ran.lines.index("The cards within reach in the discard pile are, top first:")
    assert ran.lines[reach + 1 : reach + 4] == ["Three of Clubs", "Seven of Clubs", "Nine of Clubs"]
    assert "Please" not in ran.out
    kept = re.findall("Player 1 holds (.*)", fourkind("replay", "game.json").out)[1]
    assert kept == "Seven of Hearts, Seven of Diamonds, Seven of Clubs, Three of Clubs"


@pytest.mark.slow
@pytest.mark.parametrize("players", SIZES)
def test_no_card_is_named_before_the_table_has_seen_it(fourkind, players):
    options = ["--players", players, "--opponent", "random", "--seed", 3, "--record", "game.json"]
    ran = fourkind("play", *options, answers=["hint", "hint", *["cards", "2"] * 120])
    assert narration.RESHUFFLE in ran.lines
    record = load_record(Path("game.json"))
    seen = {str(card) for card in record.deck[:4]}
    moves = iter(record.moves)
    for line in ran.lines:
        # Each of these lines stands for the next move that is not the person's own discard.
        if "I will" in line or line.startswith("You drew"):
            move = next(m for m in moves if m.seat != 0 or m.action == 0)
            seen |= {str(card) for card in move.cards if move.seat == 0 or move.action != 0}
        assert set(re.findall(r"[A-Z]\w+ of [A-Z]\w+", line)) <= seen


def on_a_terminal(text, encoding="utf-8"):
    stream = io.TextIOWrapper(io.BytesIO(text.encode()), encoding)
    stream.isatty = lambda: True
    return stream


@pytest.mark.parametrize(
    ("no_color", "encoding", "card"),
    [
        ("", "utf-8", "\x1b[1;31mQueen of Hearts ♥\x1b[0m"),
        ("1", "utf-8", "Queen of Hearts ♥"),
        ("1", "cp1252", "Queen of Hearts\x1b"),
    ],
)
def test_a_terminal_gets_an_opening_and_the_suits_it_can_show(
    monkeypatch, no_color, encoding, card
):
    screen = on_a_terminal("", encoding)
    monkeypatch.setenv("NO_COLOR", no_color)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr("sys.stdin", on_a_terminal("quit\n"))
    monkeypatch.setattr("sys.stdout", screen)
    assert main(list(map(str, EXAMPLE))) == 0
    shown = screen.buffer.getvalue().decode(encoding).replace("\r", "")
    assert narration.GOAL in shown
    assert card in shown
    assert ("31m" in shown) == (not no_color)
    assert "--level" in shown


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--players", 5], "from 1 to 4"),
        (["--opponent", "gredy"], "random, greedy, counter, blocker, level1"),
        (["--opponent", "gredy", "--players", 1], "unknown bot"),
        (["--opponent", "greedy"] * 2 + ["--players", 4], "3 computer seats"),
        (["--deck", "QH QH"], "repeated"),
        (["--deck", "QH ZZ"], "unknown card 'zz'"),
        (["--first", 0], "--first must be a whole number from 1 to 2"),
        (["--name", " "], "a name has"),
        (["--seed", "x"], "not a whole number"),
        (["--level", 6], "from 1 to 5"),
        (["--level", 1, "--opponent", "greedy"], "--level"),
        (["--colour"], "--colour"),
    ],
)
def test_mistakes_leave_no_record(fourkind, options, cause):
    fourkind("play", "--record", "game.json", *options).assert_mistake(cause)
    assert not Path("game.json").exists()


def test_undo_and_skip_say_what_they_did(fourkind):
    deck = "7H 7D 7C 2S  AH AD KH KD  3C 3D 4C 4D 5C 5D 7S"
    answers = ["undo", "7H", "u", "s", "s", "tie", "2S"]
    ran = fourkind("play", "--opponent", "greedy", "--first", 1, "--deck", deck, answers=answers)
    for start, times in [
        ("You have made no choice yet", 1),
        ("Your last move is taken back", 1),
        ("You drew and threw back", 3),
        ("There is a choice to make here", 1),
        ("A tie is for", 1),
    ]:
        assert sum(line.startswith(start) for line in ran.lines) == times, start
    assert ran.lines[-1] == "You win!"


@pytest.mark.parametrize(("answer", "thrown"), [("queen", "QD"), ("qh", "QH")])
def test_a_rank_means_the_copy_that_the_table_has_seen(fourkind, answer, thrown):
    start = ["--opponent", "greedy", "--first", 2, "--seed", 1, "--record", "game.json"]
    fourkind("play", *start, "--deck", "QH 3S 5S 7S 2H 2D 4C 4D QD", answers=["1", answer])
    assert [move.cards[0].code for move in load_record("game.json").moves[2:4]] == ["QD", thrown]


def test_a_notebook_is_asked_through_input(fourkind, monkeypatch):
    typed = iter(ANSWERS)
    monkeypatch.setattr("builtins.input", lambda: next(typed))
    assert fourkind(*EXAMPLE).out == TRANSCRIPT


def test_after_a_review_one_key_starts_the_practice(monkeypatch, tmp_path):
    (tmp_path / "game.json").write_bytes(serialize_record(gave_away_the_nines()))
    monkeypatch.setattr("sys.stdin", on_a_terminal("p\nnine\nshow\nquit\n"))
    monkeypatch.setattr("sys.stdout", screen := on_a_terminal(""))
    assert main(["replay", str(tmp_path / "game.json"), "--review"]) == 0
    shown = screen.buffer.getvalue().decode()
    for line in ("Mistake 1 of", "Try again.", "Best: discard", "Mistake 2 of"):
        assert line in shown


def test_after_a_game_a_person_reviews_it_and_plays_again(monkeypatch, tmp_path):
    screen = on_a_terminal("")
    monkeypatch.setattr(
        "sys.stdin", on_a_terminal("\n".join([*ANSWERS, "what", "r", "", "a", "quit\n"]))
    )
    monkeypatch.setattr("sys.stdout", screen)
    assert main([*map(str, EXAMPLE), "--record", str(tmp_path / "game.json")]) == 0
    shown = screen.buffer.getvalue().decode()
    for line in ("you have won 1 and lost 0", "Please answer r", "You won in 9 rounds", "100% |"):
        assert line in shown
    assert (
        len(load_record(tmp_path / "game.json").moves)
        > 30
        > len(load_record(tmp_path / "game-2.json").moves)
    )


def test_a_level_is_stored_as_its_bots_name(fourkind):
    fourkind("play", "--level", 2, "--players", 3, "--record", "game.json")
    assert load_record(Path("game.json")).opponents == ("level2", "level2")
