"""Hints and reviews, on planted positions."""

import json
from pathlib import Path

import numpy as np
import pytest
from helpers import NINES, gave_away_the_nines, played, positions

from fourkind_agents.bots.solver import solve
from fourkind_agents.coach.hunches import hunches_about
from fourkind_agents.coach.judge import MasterCoach
from fourkind_env import Card
from fourkind_env.games.advice import Grade
from fourkind_env.games.record_format import packed
from fourkind_env.games.review import Review
from fourkind_env.model.game import game_at
from fourkind_env.model.positions import sample_tables


def test_handing_over_the_fourth_card_of_a_known_triple_is_the_costliest_move():
    review = Review(gave_away_the_nines(), MasterCoach())
    costliest = max(review.verdicts, key=lambda verdict: verdict.cost)
    assert (costliest.number, costliest.grade) == (14, Grade.BLUNDER)
    result, _, worst, *_, luck = review.summary()
    assert result == "You lost to Player 2 in 4 rounds."
    assert worst.startswith("Move 14, discard a Nine. Blunder")
    assert "Player 2 is known to hold three Nines" in worst
    assert "% luck" in luck
    assert (review.verdicts[0].cost, review.verdicts[0].grade) == (0, Grade.GOOD)  # It was forced.


def test_hidden_cards_change_no_verdict():
    decks = "2H 7D 7C KS  6H 6D 6C 5H  QD 8C 3S", "2H 7D 7C KS  AH 4D JC 5H  QD 9C 3S"
    first, second = (Review(played(d, "0 7D 0 5H 0 QD").record, MasterCoach()) for d in decks)
    assert first.verdicts == second.verdicts
    assert first.faults


@pytest.mark.parametrize("players", [2, 3, 4])
def test_moves_that_are_alike_are_never_called_mistakes(players):
    """At the first discard, single cards differ in nothing but their names."""
    for seed in range(8):
        *_, game = (game.copy() for game in positions(players, seed, moves=2))
        advice = MasterCoach().advise(game.observation(), game.action_mask())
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
    review = Review(played("2H 2D 2C 9S KS", "0 2H", players=1).record, MasterCoach())
    first, blunder = review.verdicts
    assert first.outlook == pytest.approx(solve().by_shape["31"])
    assert (blunder.cost > 4, blunder.grade) == (True, Grade.BLUNDER)
    assert f"{blunder.cost:.1f} more turns" in review.summary()[2]


def test_the_json_and_the_plot(fourkind):
    Path("game.json").write_bytes(packed(gave_away_the_nines()))
    ran = fourkind("replay", "game.json", "--review", "--json", "--plot", "game.png")
    moves = json.loads(ran.out)["moves"]
    assert all(0 <= move["cost"] <= move["win_chance"] <= 1 and move["best"] for move in moves)
    faults = [move for move in moves if move["grade"] != "good"]
    assert faults
    assert all(move["cost"] > move["noise"] for move in faults)
    assert Path("game.png").read_bytes().startswith(b"\x89PNG")


def test_when_both_are_blocked_the_person_is_told_and_may_call_it_a_draw():
    """The rival has picked up three Nines and one King, and the person has the other cards."""
    game = played("9S 9D 9C KS  6H 2H 3H 5H  KD KC 9H KH", "0 9S 1 2H 0 9D 1 3H 0 9C 1 5H")
    assert (game.deadlock(), game.call_it_a_draw()) == ([], False)
    for move in (0, Card.parse("KH"), 1, Card.parse("6H")):
        game.play(move)
    state, way_out = game.deadlock()
    assert "you hold three Kings and Player 2 holds three Nines" in state
    assert "give up your Kings" in way_out
    assert (game.call_it_a_draw(), game.is_over) == (True, True)


def test_late_in_a_game_an_unseen_rank_is_a_riskier_discard_than_one_that_the_rival_threw():
    thrown = "2H 2D 3H 3D 4H 4D 5H 5D 6H 6D 7H 7D 8H 8D 9H 9D 10H 10D 2C 3C 4C 5C 6C 7C"
    game = played(f"KH KD KC QS  AH AD JH JD  {thrown} 7S", f"0 {thrown.replace(' ', ' 0 ')} 0")
    advice = MasterCoach().advise(game.observation, game.mask)
    assert (advice.best, advice.is_sure(4 + 10)) == (4 + 5, True)


@pytest.mark.parametrize("players", [2, 4])
def test_the_coachs_games_fit_what_the_seat_knows(players):
    for game in positions(players, 1, moves=260):
        seen = game.observation()[None]
        world = game_at(sample_tables(seen, np.zeros(1, dtype=np.int64), 0, hunches_about(seen)))
        assert (world.observation() == seen).all()
        assert len({*sum(world.hands, ()), *world.draw_pile, *world.discard_pile}) == 52
