"""Hints and reviews, on planted positions."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from helpers import (
    NINES,
    SAMPLES,
    FirstLegal,
    gave_away_the_nines,
    played,
    positions,
    recorded,
    reviewed,
)

from fourkind_agents import load_agent
from fourkind_agents.bots.solver import solve
from fourkind_agents.coach.advice import Grade
from fourkind_agents.coach.judging import Coach
from fourkind_agents.coach.review import bot_opinions
from fourkind_agents.playing.review_text import summarize
from fourkind_env.records import serialize_record


def test_handing_over_the_fourth_card_of_a_known_triple_is_the_costliest_move():
    review = reviewed(gave_away_the_nines())
    costliest = max(review.moves, key=lambda move: move.cost)
    assert (costliest.number, costliest.grade) == (14, Grade.BLUNDER)
    result, _, worst, *_, luck = (line.text for line in summarize(review))
    assert result == "You lost to Player 2 in 4 rounds."
    assert worst.startswith("Move 14, discard a Nine. Blunder")
    assert "Player 2 is known to hold three Nines" in worst
    assert f"you gave up about {100 * review.given_up:.0f} points" in luck
    assert (review.moves[0].cost, review.moves[0].grade) == (0, Grade.GOOD)  # It was forced.


def test_hidden_cards_change_no_verdict():
    decks = "2H 7D 7C KS  6H 6D 6C 5H  QD 8C 3S", "2H 7D 7C KS  AH 4D JC 5H  QD 9C 3S"
    first, second = (reviewed(recorded(d, "0 7D 0 5H 0 QD")) for d in decks)
    assert first.moves == second.moves
    assert first.mistakes


@pytest.mark.parametrize("players", [2, 3, 4])
def test_moves_that_are_alike_are_never_called_mistakes(players):
    """At the first discard, single cards differ in nothing but their names."""
    for seed in range(8):
        *_, game = (game.copy() for game in positions(players, seed, moves=2))
        advice = Coach().advise(game.observation(), game.action_mask())
        ranks = [card.rank for card in game.hands[game.current_player]]
        singles = [4 + rank for rank in ranks if ranks.count(rank) == 1]
        assert {advice.grade(action) for action in singles} <= {Grade.GOOD}


def test_a_hint_gives_the_move_the_chances_and_a_fact_or_says_that_it_hardly_matters():
    action, (verdict, chances) = played(NINES, "0 9S 1 2H 0 9D 1 3H 0 9C 1 5H 0").hint()
    assert action != 4 + 7
    assert "discard a Nine 0%" in chances
    assert verdict.startswith("Best: discard")
    assert played("2H 3H 4H 5H  AH AD KH KD  6H", "0").hint()[1][0].endswith("hardly matters here.")


def test_alone_a_cost_is_counted_in_turns_by_the_solver():
    review = reviewed(recorded("2H 2D 2C 9S KS", "0 2H", players=1))
    first, blunder = review.moves
    assert first.outlook_before == pytest.approx(solve().by_shape["31"])
    assert (blunder.cost > 4, blunder.grade) == (True, Grade.BLUNDER)
    assert f"it costs {blunder.cost:.1f} turns" in summarize(review)[2].text


@pytest.mark.slow
def test_the_json_and_the_plot(fourkind):
    Path("game.json").write_bytes(serialize_record(gave_away_the_nines()))
    ran = fourkind("replay", "game.json", "--review", "--json", "--plot", "game.png")
    moves = json.loads(ran.out)["moves"]
    assert all(0 <= move["cost"] <= move["win_chance"] <= 1 and move["best"] for move in moves)
    mistakes = [move for move in moves if move["grade"] != "good"]
    assert mistakes
    assert all(move["cost"] > move["noise"] for move in mistakes)
    assert Path("game.png").read_bytes().startswith(b"\x89PNG")


def test_late_in_a_game_an_unseen_rank_is_a_riskier_discard_than_one_that_the_rival_threw():
    thrown = "2H 2D 3H 3D 4H 4D 5H 5D 6H 6D 7H 7D 8H 8D 9H 9D 10H 10D 2C 3C 4C 5C 6C 7C"
    game = played(f"KH KD KC QS  AH AD JH JD  {thrown} 7S", f"0 {thrown.replace(' ', ' 0 ')} 0")
    advice = Coach().advise(game.observation, game.mask)
    assert (advice.best, advice.is_sure(4 + 10)) == (4 + 5, True)


def test_handing_over_a_fourth_card_that_is_only_likely_is_a_blunder_and_no_luck():
    record = recorded("9H KS KD 2C  9S 3D 4D 5D  9D 9C", "0 9H 1 3D 0 9D 1 4D 0 9C 1 5D")
    review = reviewed(record)
    assert review.moves[-1].cost > 0.3
    assert abs(review.luck) < review.given_up


@pytest.mark.parametrize("players", [2, 3])
def test_the_chance_promised_for_a_pick_up_is_the_one_that_the_next_hint_gives(players):
    deck = "KH KD 2C 4S  KC 5H 5D 5C  " + "AH AD AC KS  " * (players - 2) + "8H 8D 6C"
    moves = "0 8H 0 KC" if players == 2 else "0 8H 0 8D 0 KS"
    game = played(deck, moves, players)
    before = game.coach.advise(game.observation, game.mask)
    game.play(before.best)
    after = game.coach.advise(game.observation, game.mask)
    assert game.moves[-1].kind == "pick_up"
    assert before.outlooks[before.best] == after.outlooks[after.best]


def test_a_move_that_skip_made_is_no_mistake():
    record = gave_away_the_nines()
    record.moves[13] = replace(record.moves[13], skipped=True)
    assert 14 not in [mistake.number for mistake in reviewed(record).mistakes]


def test_luck_is_the_result_less_an_even_chance_plus_what_was_given_up():
    lost = reviewed(gave_away_the_nines())
    costs = sum(it.cost for it in lost.moves if it.cost > it.advice.noise[it.move.action])
    assert costs > 0.3
    assert lost.luck == pytest.approx(0 - 1 / 2 + costs)

    won = reviewed(recorded("2H 2D 2C 9S  3H 4H 5H 6H  3D 4D 5D 6D  2S", "0 9S", players=3))
    assert won.luck == pytest.approx(1 - 1 / 3)
    assert summarize(won)[-1].text.startswith("You gave up next to nothing. Luck")
    alone = reviewed(recorded("2H 2D 2C 9S 2S", "0 9S", players=1))
    assert alone.luck == pytest.approx(solve().by_shape["31"] - 1)


@pytest.mark.parametrize("spec", ["master", "champion", "greedy", str(SAMPLES / "run-v2")])
def test_a_bots_probabilities_and_value_stand_beside_the_verdicts(fourkind, spec):
    Path("game.json").write_bytes(serialize_record(record := gave_away_the_nines()))
    first, second, *_ = json.loads(fourkind("replay", "game.json", "--bot", spec, "--json").out)[
        "moves"
    ]
    assert first["bot"]["probabilities"] == {"0": 1.0}
    told = {int(action): chance for action, chance in second["bot"]["probabilities"].items()}
    if spec == "greedy":  # It has two pairs and a third King, and never parts with a King.
        assert (told, second["bot"]["value"]) == ({4 + 7: 1.0, 4 + 11: 0.0}, None)
        return
    game = list(record.positions())[1]
    own = load_agent(spec).probabilities([game.observation()], [game.action_mask()])[0]
    assert told == pytest.approx({action: own[action] for action in told})
    assert -1 < second["bot"]["value"] < 1


def test_the_review_of_an_arena_game_says_how_to_ask_its_bot(fourkind):
    fourkind(
        "arena",
        "blocker",
        "greedy",
        "--seed",
        0,
        "--games",
        2,
        "--max-rounds",
        3,
        "--save-games",
        "g",
    )
    ran = fourkind("replay", min(Path("g").iterdir()), "--review")
    assert "greedy drew" in ran.out
    assert "What blocker thinks" in fourkind(*ran.lines[-1].split()[1:]).out


def opinion_on_a_discard(**extras):
    """That of a bot with these attributes, which holds two Nines and three Kings."""
    bot = FirstLegal()
    vars(bot).update(extras)
    return bot_opinions(gave_away_the_nines(), 0, bot, "odd")[2]


@pytest.mark.filterwarnings("error")
def test_a_column_of_values_and_unmasked_probabilities_are_understood():
    opinion = opinion_on_a_discard(
        values=lambda seen: np.full((len(seen), 1), 0.25),
        probabilities=lambda seen, masks: np.full(masks.shape, 1 / 17),
    )
    assert (opinion.value, opinion.probabilities) == (0.25, {4 + 7: 0.5, 4 + 11: 0.5})
    assert opinion_on_a_discard(values={"a": 1}).value is None


@pytest.mark.parametrize(
    "extras",
    [
        {"values": lambda seen: np.zeros((len(seen), 17))},
        {"values": lambda seen: np.full(len(seen), np.nan)},
        {"values": {}.values},
        {"probabilities": lambda seen, masks: np.full(masks.shape, np.nan)},
        {"probabilities": lambda seen, masks: -masks},
        {"probabilities": lambda seen, masks: "often"},
    ],
)
def test_values_and_probabilities_that_do_not_fit_are_done_without(extras):
    with pytest.warns(UserWarning, match="of the bot 'odd' is not used"):
        opinion = opinion_on_a_discard(**extras)
    assert (opinion.value, opinion.probabilities) == (None, {4 + 7: 1.0, 4 + 11: 0.0})
