"""Muon, held to torch's own optimisers."""

import numpy as np
import pytest
import torch

from fourkind_agents.training.muon import Muon


@pytest.mark.parametrize("inputs", [5, 40])
def test_muon_moves_hidden_layers_as_torchs_muon_does_and_the_head_as_adam_does(inputs):
    torch.manual_seed(0)
    layers = torch.nn.Linear(inputs, 12), torch.nn.Linear(12, 3)
    ours = Muon(torch.nn.Sequential(*layers).parameters(), lr=0.01)

    def joined():
        return [torch.cat([each.weight, each.bias[:, None]], dim=1).detach() for each in layers]

    hidden, head = (matrix.requires_grad_() for matrix in joined())
    options = {"weight_decay": 0, "momentum": 0.9, "adjust_lr_fn": "match_rms_adamw"}
    theirs = torch.optim.Muon([hidden], 0.01, **options), torch.optim.Adam([head], 0.01, eps=1e-5)
    for _ in range(5):
        for layer, matrix, optimizer in zip(layers, (hidden, head), theirs, strict=True):
            matrix.grad = torch.randn_like(matrix)
            layer.weight.grad, layer.bias.grad = (
                matrix.grad[:, :-1].clone(),
                matrix.grad[:, -1].clone(),
            )
            optimizer.step()
        ours.step()
    np.testing.assert_allclose(joined()[0], hidden.detach(), atol=5e-4)  # torch's is in bfloat16.
    np.testing.assert_allclose(joined()[1], head.detach(), atol=1e-6)


def test_a_dead_units_momentum_fades_to_zero_and_not_to_subnormal_numbers():
    layers = torch.nn.Sequential(torch.nn.Linear(3, 3), torch.nn.Linear(3, 2))
    optimizer = Muon(layers.parameters(), lr=0.01)
    for step in range(300):
        for parameter in layers.parameters():
            parameter.grad = torch.full_like(parameter, step == 0)
        optimizer.step()
    assert [state["mean"].any() for state in optimizer.state.values()] == [False, False]


@pytest.mark.parametrize("frozen", ["0.weight", "0.bias", "1.weight", "1.bias"])
def test_a_frozen_parameter_stays_and_all_the_others_learn(frozen):
    layers = torch.nn.Sequential(torch.nn.Linear(5, 8), torch.nn.Linear(8, 3))
    layers.get_parameter(frozen).requires_grad_(False)
    before = {name: tensor.clone() for name, tensor in layers.state_dict().items()}
    layers(torch.ones(4, 5)).sum().backward()
    Muon(layers.parameters(), lr=0.01).step()
    assert [name for name, now in layers.state_dict().items() if now.equal(before[name])] == [
        frozen
    ]


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64, torch.bfloat16])
def test_it_takes_a_closure_under_no_grad_and_a_tensor_as_its_rate(dtype):
    torch.manual_seed(0)
    layers = torch.nn.Sequential(torch.nn.Linear(5, 8), torch.nn.Linear(8, 3)).to(dtype)
    optimizer = Muon(layers.parameters(), lr=torch.tensor(0.01))

    def loss_with_gradients():
        layers.zero_grad()
        loss = layers(torch.ones(4, 5, dtype=dtype)).square().sum()
        loss.backward()
        return loss

    with torch.no_grad():
        first, second = (optimizer.step(loss_with_gradients) for _ in range(2))
    assert second < first


def test_it_refuses_what_it_cannot_optimize():
    with pytest.raises(ValueError, match="followed by its bias"):
        Muon(torch.nn.Linear(5, 8, bias=False).parameters(), lr=0.01)
    with pytest.raises(ValueError, match="learning rate"):
        Muon(torch.nn.Linear(5, 8).parameters(), lr=-1)
