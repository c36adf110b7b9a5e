#!/bin/sh
# The stages that trained master: 959M steps, or five hours on one core. Run it again to go on.
#
# Each stage starts from the one before. The policy.npz of each size's last stage is shipped in
# agents/networks/weights/, as master2.npz and so on. docs/shipped-bots.md gives the reasons.
set -e

against() { for spec; do printf ' --opponent %s' "$spec"; done; }
stage() {
  name=$1; shift
  fourkind train --auto-resume --out runs/master/$name --recipe quick \
    --width 128 --num-envs 1024 --n-steps 32 \
    --batch-size 2048 --optimizer adam --gae-lambda 0.9 --past-share 0 --barrier 0.4 "$@"
}

ALONE="--players 1 --width 64 --steps 30M --gamma 1 --max-rounds 200"
stage one-1 $ALONE --learning-rate 2e-3 --ent-coef 0.01 --barrier 0.2
stage one-2 $ALONE --init runs/master/one-1 --seed 2 \
  --learning-rate 1e-3 --ent-coef 0.004 --barrier 1 --gae-lambda 0.6

# Self-play comes first, and the cost for unfinished games late.
stage two-1 --opponent self --steps 200M \
  --learning-rate 2e-3 --ent-coef 0.025 --final-ent-coef 0.002 --barrier 0.6
stage two-2 --init runs/master/two-1 --seed 2 --opponent self --steps 100M \
  --learning-rate 7e-4 --ent-coef 0.008 --final-ent-coef 0.002 --unfinished-cost 0.15
stage two-3 --init runs/master/two-2 --seed 3 --opponent self --steps 30M \
  --learning-rate 5e-4 --ent-coef 0.005 --final-ent-coef 0.002 --unfinished-cost 0.5
stage two-4 --init runs/master/two-3 --seed 4 $(against self self self champion) --steps 40M \
  --learning-rate 5e-4 --ent-coef 0.004 --final-ent-coef 0.001 --unfinished-cost 0.5

# Larger tables meet other styles from the start, also side by side.
FIRST="$(against self self self self self greedy greedy blocker) --mixed-share 0.1
  --learning-rate 2e-3 --ent-coef 0.02 --final-ent-coef 0.003 --barrier 0.6"
stage three-1 --players 3 $FIRST --steps 120M
stage three-2 --players 3 --init runs/master/three-1 --seed 2 --steps 60M \
  $(against self self self champion champion greedy greedy) \
  --learning-rate 1.2e-3 --ent-coef 0.008 --final-ent-coef 0.001
stage three-3 --players 3 --init runs/master/three-2 --seed 3 --steps 40M \
  $(against self self self champion champion champion greedy blocker) --mixed-share 0.1 \
  --learning-rate 8e-4 --ent-coef 0.003 --unfinished-cost 0.4 --n-steps 64 --gae-lambda 0.95

stage four-1 --players 4 $FIRST --steps 100M
stage four-2 --players 4 --init runs/master/four-1 --seed 2 --steps 60M \
  $(against self self self self champion champion blocker greedy) --mixed-share 0.2 \
  --learning-rate 1.2e-3 --ent-coef 0.006 --unfinished-cost 0.25
# Blockers make the bot hold its own among rivals who hide, and longer rollouts gain against all.
LATE="--players 4 --unfinished-cost 0.25 --n-steps 64 --gae-lambda 0.95"
stage four-3 $LATE --init runs/master/four-2 --seed 3 --steps 30M \
  $(against self self self self self champion blocker blocker) --mixed-share 0.2 \
  --learning-rate 8e-4 --ent-coef 0.004
stage four-4 $LATE --init runs/master/four-3 --seed 4 --steps 70M \
  $(against self self self self self self self champion blocker blocker blocker blocker greedy) \
  --learning-rate 1e-3 --ent-coef 0.004
stage four-5 $LATE --init runs/master/four-4 --seed 5 --steps 25M \
  $(against self self self self self champion champion blocker blocker blocker greedy) \
  --learning-rate 5e-4 --ent-coef 0.002

# The networks behind win_chances: the play hardly changes, and the value learns master's own games.
VALUE="--opponent self --steps 8M --seed 9 --gamma 1 --n-steps 128 --gae-lambda 0.97
  --learning-rate 1e-4 --ent-coef 0.001 --final-ent-coef 0.001"
stage chances2 --players 2 --init runs/master/two-4 $VALUE
stage chances3 --players 3 --init runs/master/three-3 $VALUE
stage chances4 --players 4 --init runs/master/four-5 $VALUE
