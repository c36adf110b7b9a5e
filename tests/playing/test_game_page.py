"""The rules of play with a person, once for all views."""

import copy
import errno
import os
import pickle
import re

import pytest
from helpers import SIZES, FirstLegal, both_blocked, move_of, recorded

from fourkind_agents import load_agent
from fourkind_agents.bots.specs import Bots
from fourkind_agents.playing import open_game
from fourkind_agents.playing.controller import Controller, GameSeries
from fourkind_agents.playing.display import Command, as_json, choice_for, offer_of
from fourkind_agents.playing.game_pages import GameOptions, GamePage
from fourkind_agents.playing.presenter import Presenter
from fourkind_env import IllegalMove, load_record
from fourkind_env.records import GameResult, Outcome, parse_record, serialize_record

SEVENS = "7H 7D 7C 2S  AH AD KH KD  3C 3D 4C 4D 5C 5D 7S"


def presenting(so_far=None, options=None, **flags):
    series = (
        GameSeries(Controller(so_far, Bots()))
        if so_far
        else open_game(**{"opponent": "greedy"} | flags)
    )
    return Presenter(GamePage(series, options))


def make(presenter, *moves):
    """The person's moves, as actions or cards, each with the replies to it."""
    for move in moves:
        choices = presenter.display.choices
        by_card = (it for it in choices if it.card and it.card.code == move)
        presenter.choose(next(by_card, None) or choice_for(move, choices))
        while presenter.display.is_waiting:
            presenter.advance()


def offered(presenter):
    return {offer.command for offer in presenter.display.offers if offer.enabled}


@pytest.mark.parametrize("players", SIZES)
def test_a_whole_game_as_json_never_holds_a_hidden_card(players):
    series, person = open_game(opponent="greedy", players=players, seed=3), load_agent("greedy", 0)
    presenter, controller, seen = Presenter(GamePage(series)), series.controller, set()
    while True:
        game, display = controller.position(), presenter.display
        seen |= {*game.hands[0], *game.discard_pile, *game.hands[game.winner or 0]}
        seen |= {card for move in controller.moves[-1:] for card in move.cards}
        text = as_json(display)
        assert set(re.findall(r"[A-Z]\w+ of [A-Z]\w+", text)) <= set(map(str, seen))
        if display.is_over:
            break
        assert bool(display.choices) != display.is_waiting
        presenter.advance()
        if display.choices:
            presenter.choose(choice_for(move_of(person, game), display.choices))
    assert display.status == ("You win!" if game.winner == 0 else f"Player {game.winner + 1} wins!")
    assert offered(presenter) == {Command.REVIEW, Command.AGAIN, Command.UNDO}
    assert "won" in display.remark[0]
    presenter.do(Command.AGAIN)
    assert (presenter.display.number, len(presenter.display.log)) == (0, 1)


def test_the_controller_refuses_a_move_out_of_turn_or_after_the_end():
    waiting, moving = (open_game(opponent="greedy", seed=1, first=n).controller for n in (2, 1))
    over = open_game(opponent="greedy", deck="2H 2D 2C 2S", first=2).controller
    for attempt, cause in [
        (lambda: waiting.play(0), "Player 2's turn"),
        (waiting.hint, "Player 2's turn"),
        (moving.play_computer, "Player 1's turn"),
        (lambda: over.play(0), "over"),
        (over.play_computer, "over"),
    ]:
        with pytest.raises(IllegalMove, match=cause):
            attempt()
    assert waiting.moves == moving.moves == over.moves == []


def test_a_choice_that_no_longer_applies_is_refused():
    presenter = presenting(deck=SEVENS, first=1)
    [draw], stamp = presenter.display.choices, presenter.display.stamp
    presenter.choose(draw)
    with pytest.raises(IllegalMove):
        presenter.choose(draw)
    assert (presenter.display.number, presenter.display.stamp != stamp) == (1, True)


def test_skip_throws_back_useless_cards_and_stops_at_a_useful_one():
    presenter = presenting(deck=SEVENS, first=1)
    presenter.do(Command.SKIP)
    own = [move for move in presenter.display.news if move.seat == 0]
    assert [move.cards[0].code for move in own] == ["3C", "3C", "4C", "4C", "5C", "5C", "7S"]
    assert all(move.skipped for move in own)
    presenter.do(Command.SKIP)
    assert (presenter.display.news, "nothing was skipped" in presenter.display.note[0]) == (
        (),
        True,
    )


def test_skip_stops_before_a_card_that_may_well_be_a_rivals_fourth():
    """The rival has shown nothing, but no Queen has turned up in two dozen cards."""
    thrown = "2H 2D 3H 3D 4H 4D 5H 5D 6H 6D 7H 7D 8H 8D 9H 9D 10H 10D JC JS AC AS 2C 3C 4C 5C"
    moves = f"0 {thrown.replace(' ', ' 0 ')} 0"
    for drawn, skips in (("QS", False), ("6C", True)):
        deck = f"KH KD KC 7S  AH AD JH JD  {thrown} {drawn}"
        presenter = presenting(recorded(deck, moves, opponent="master"))
        presenter.do(Command.SKIP)
        assert bool(presenter.display.news) == skips


def test_when_both_are_blocked_the_person_is_told_and_may_call_it_a_tie():
    early = both_blocked()
    del early.moves[-4:]
    (presenter := presenting(early)).do(Command.TIE)
    assert (Command.TIE in offered(presenter), presenter.display.is_over) == (False, False)

    state, way_out = (presenter := presenting(both_blocked())).display.remark
    assert "you hold three Kings and Player 2 holds three Nines" in state
    assert "give up your Kings" in way_out
    presenter.do(Command.TIE)
    assert (presenter.display.status, presenter.display.choices) == ("The game is a tie.", ())
    assert presenter.display.remark == ("So far you have won 0, lost 0 and tied 1.",)


def test_undo_after_a_tie_takes_back_the_tie_alone_and_counts_as_help(tmp_path):
    record = both_blocked()
    presenter, moves = presenting(record), list(record.moves)
    for command in (Command.TIE, Command.UNDO):
        presenter.do(command)
    assert (presenter.display.note, record.moves) == (("The tie is taken back.",), moves)
    assert not presenter.display.is_over
    assert parse_record(serialize_record(record), "it").had_help


def test_undo_takes_back_a_choice_with_its_replies_and_the_same_cards_come():
    straight, undone = (presenting(deck=SEVENS, first=1, seed=0) for _ in range(2))
    make(straight, 0, "3C", 0)
    make(undone, 0, "7H", 0)
    for _ in range(2):
        undone.do(Command.UNDO)
    make(undone, "3C", 0)
    assert (undone.display.scene, undone.display.log) == (
        straight.display.scene,
        straight.display.log,
    )


@pytest.mark.parametrize("last_discard", [-1, 0])
def test_a_recorded_reshuffle_comes_again_after_undo_and_a_break(tmp_path, last_discard):
    """The record's seed would give another order. Another discard takes the place of the first."""
    game = open_game(players=1, seed=0).controller
    while not game.position().reshuffles:
        game.play(0)
        game.play(game.scene.hands[0][-1])
    *_, reshuffling = game.record.moves
    game.record.seed += 1
    (path := tmp_path / "game.json").write_bytes(serialize_record(game.record))
    assert open_game(resume=path).controller.undo()
    game = open_game(resume=path).controller
    game.play(thrown := game.scene.hands[0][last_discard])
    expected = [thrown if card in reshuffling.cards else card for card in reshuffling.reshuffle]
    assert list(load_record(path).moves[-1].reshuffle) == expected


def test_a_hint_marks_the_very_card_that_its_action_would_part_with():
    presenter = presenting(recorded("QH 3S 3D 3C  2H 2D 4C QD  5S 5D", "0 5S 0 QD 1"))
    presenter.do(Command.HINT)
    assert presenter.display.note[0].startswith("Best: discard a Queen.")
    assert [mark.card.code for mark in presenter.display.marks] == ["QD"]


def test_cards_and_hints_say_what_the_coach_reads_unless_there_are_no_hints():
    record = recorded("9H KS KD 2C  9S 3D 4D 5D  9D 9C", "0 9H 1 3D 0")
    for command in (Command.CARDS, Command.HINT):
        (presenter := presenting(copy.deepcopy(record))).do(command)
        assert re.search(
            r"Player 2 probably holds two Nines \(\S+%\)", " ".join(presenter.display.note)
        )
    strict = presenting(record, GameOptions(without=[Command.HINT, Command.UNDO]))
    for command in (Command.CARDS, Command.HINT, Command.UNDO):
        strict.do(command)
        assert "Nines" not in " ".join(strict.display.note)
    assert (offered(strict), strict.display.number) == ({Command.CARDS}, 5)


@pytest.mark.filterwarnings("ignore:This move could not")
def test_a_failed_save_is_shown_until_one_works(tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    presenter = presenting(deck=SEVENS, first=1, record=tmp_path / "game.json")
    with monkeypatch.context() as disk:
        disk.setattr(os, "fsync", full)
        make(presenter, 0)
        assert "No space" in presenter.display.trouble
    make(presenter, "3C")
    assert (presenter.display.trouble, len(load_record(tmp_path / "game.json").moves)) == ("", 4)


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda it: pickle.loads(pickle.dumps(it))])
def test_a_copy_of_a_game_goes_on_alike_and_apart(duplicate):
    game = open_game(players=3, opponent="master", seed=0, first=2).controller
    twin = duplicate(game)
    moves = [twin.play_computer() for _ in range(4)]
    assert game.moves == []
    assert [game.play_computer() for _ in range(4)] == moves


def test_every_command_has_a_button():
    assert all(offer_of(command).help for command in Command)


def test_only_what_would_do_something_is_on_offer():
    presenter = presenting(deck="7H 7D 7C 2S  AH AD KH KD  7S", first=1)
    assert offered(presenter) == {Command.HINT, Command.CARDS, Command.SKIP}
    make(presenter, 0)  # The draw was forced, and its card is no useless one.
    assert offered(presenter) == {Command.HINT, Command.CARDS}
    make(presenter, "7S")
    assert Command.UNDO in offered(presenter)


@pytest.mark.parametrize(
    ("players", "moves", "left", "note"),
    [
        (1, [0, "2S"], 1, "Your last move is taken back: the discard of the Two of Spades."),
        (1, [0, "2S", 0], 1, "Your last two moves are taken back: the discard of the Two of"),
        (2, [0, "2S", 0], 4, "Your last move is taken back: the draw of the Four of Clubs."),
        (2, [0, "2S", 1], 4, "Your last move is taken back: the pick-up of the Three of Diamonds."),
    ],
)
def test_undo_says_just_what_it_takes_back(players, moves, left, note):
    presenter = presenting(deck=SEVENS, first=1, players=players)
    make(presenter, *moves)
    presenter.do(Command.UNDO)
    assert presenter.display.number == left
    assert presenter.display.note[0].startswith(note)


def test_while_the_rivals_play_undo_works_and_a_hint_is_not_on_offer():
    presenter = presenting(players=4, first=1, seed=0)
    make(presenter, 0)
    before = presenter.display.scene
    presenter.choose(presenter.display.choices[0])
    presenter.advance()
    assert offered(presenter) == {Command.CARDS, Command.UNDO}
    presenter.do(Command.UNDO)
    assert presenter.display.scene == before


def test_without_hints_nothing_asks_the_coach():
    series = GameSeries(Controller(recorded(SEVENS, ""), Bots(), coach=object()))
    options = GameOptions(without=[Command.HINT], labels={Command.AGAIN: "Next game"})
    presenter = Presenter(GamePage(series, options))
    for command in (Command.SKIP, Command.CARDS, Command.HINT):
        presenter.do(command)
    make(presenter, "2S")
    assert [offer.label for offer in presenter.display.offers if offer.primary] == ["Next game"]


def test_the_score_counts_games_with_help_apart_and_follows_games_played_elsewhere():
    elsewhere = []
    record = recorded("2H 2D 2C 9S  3H 4H 5H 6H  2S", "0 2S")
    presenter = Presenter(GamePage(GameSeries(Controller(record, Bots()), lambda: elsewhere)))
    elsewhere += [
        GameResult(outcome, 9, 5, False) for outcome in (Outcome.LOST, Outcome.UNFINISHED)
    ]
    presenter.do(Command.UNDO)
    make(presenter, "9S")
    assert presenter.display.remark == (
        "Without help you have won 0 and lost 1. With hints or undo you have won 1 and lost 0.",
    )


@pytest.mark.parametrize(
    ("name", "seat"),
    [
        ("Ada", "Ada"),
        (None, "Player 1"),
        ("2", "Player 1 (2)"),
        ("player 2", "Player 1 (player 2)"),
    ],
)
def test_a_seat_goes_by_its_name_and_never_by_anothers(name, seat):
    assert presenting(name=name).display.scene.names == (seat, "Player 2")


def test_a_finished_game_is_shown_without_its_bots():
    record = recorded("2H 2D 2C 9S  3H 4H 5H 6H  2S", "0 9S")
    record.opponents = ("a/bot/that/is/gone",)
    assert presenting(record).display.status == "You win!"


class FailsToForget(FirstLegal):
    def act(self, observations, masks, ids):
        return super().act(observations, masks)

    def forget(self, ids):
        raise KeyError("no such game")


def test_a_game_is_won_even_if_a_bot_then_fails_to_forget_it():
    deck = "2H 2D 2C 9S  3H 4H 5H 6H  KS KD 2S"
    presenter = presenting(opponent=FailsToForget(), deck=deck, first=1)
    make(presenter, 0, "KS", 0)
    with pytest.warns(UserWarning, match="no such game"):
        make(presenter, "9S")
    assert presenter.display.status == "You win!"


@pytest.mark.parametrize(("told", "kept"), [(4.26, 4.3), (None, None)])
def test_a_view_may_say_how_long_a_move_took_or_that_it_does_not_know(told, kept):
    presenter = presenting(record := recorded(SEVENS, ""))
    presenter.choose(presenter.display.choices[0], seconds=told)
    assert record.moves[0].seconds == kept


def test_a_first_game_teaches_the_table_and_the_next_does_not():
    deck = "7H 7D 7C 2S  AH AD KH KD  QH QD JH JD  3C 3D 4C 4D 5C 5D 6C 6D 8C 8D 9C 7S"
    presenter, tips = presenting(options=GameOptions(tips=True), deck=deck, players=3, first=1), []
    for move in (0, "3C", 0, "4D", 0, "6C", 0, "8D"):
        tips.append(presenter.display.tip)
        make(presenter, move)
    for lesson in ("draw pile", "spare", "cards above it", "Cards tells", "Skip draws", "Hint"):
        assert any(lesson in tip for tip in tips), lesson
    make(presenter, 2)
    assert "discard as many" in presenter.display.tip
    presenter.do(Command.UNDO)
    make(presenter, 0)
    while not presenter.display.is_over:
        make(presenter, presenter.display.choices[-1].action)
    presenter.do(Command.AGAIN)
    while presenter.display.is_waiting:
        presenter.advance()
    assert presenter.display.tip == ""
