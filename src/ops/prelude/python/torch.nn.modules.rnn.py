import torch
import torch.nn.init as init
from torch.nn.modules.module import Module
from torch.nn.parameter import _random_parameter
from torch.nn.utils.rnn import PackedSequence, _unsorted_indices

_GATES = {"LSTM": 4, "GRU": 3, "RNN_TANH": 1, "RNN_RELU": 1}


def _reset(layer):
    for parameter in layer.parameters():
        init._uniform_by_fan(parameter, layer.hidden_size)


def _check_nonlinearity(nonlinearity):
    if nonlinearity not in ("tanh", "relu"):
        raise ValueError(f"nonlinearity must be 'tanh' or 'relu', not '{nonlinearity}'")


def _reordered(states, order):
    return states if order is None else [state.index_select(1, order) for state in states]


# fmt: off
class RNNBase(Module):
    def __init__(self, mode, input_size, hidden_size, num_layers=1, bias=True, batch_first=False, dropout=0.0,
                 bidirectional=False, proj_size=0, device=None, dtype=None):
        super().__init__()
        if proj_size != 0 and (mode != "LSTM" or not 0 < proj_size < hidden_size):
            raise ValueError("proj_size is only for an LSTM, and must be less than hidden_size")
        self.mode = mode
        self.input_size = input_size
        self.hidden_size = hidden_size
        self.num_layers = num_layers
        self.bias = bias
        self.batch_first = batch_first
        self.dropout = float(dropout)
        self.bidirectional = bidirectional
        self.proj_size = proj_size
        self._all_weights = []
        rows, width = _GATES[mode] * hidden_size, proj_size or hidden_size
        suffixes = ["", "_reverse"] if bidirectional else [""]
        for layer in range(num_layers):
            shapes = [("weight_ih", (rows, width * len(suffixes) if layer else input_size))]
            shapes.append(("weight_hh", (rows, width)))
            if bias:
                shapes += [("bias_ih", (rows,)), ("bias_hh", (rows,))]
            if proj_size:
                shapes.append(("weight_hr", (proj_size, hidden_size)))
            for suffix in suffixes:
                self._all_weights.append([f"{name}_l{layer}{suffix}" for name, _ in shapes])
                for name, shape in shapes:
                    setattr(self, f"{name}_l{layer}{suffix}", _random_parameter(shape, dtype))
        self.reset_parameters()

    def reset_parameters(self):
        _reset(self)

    def flatten_parameters(self):
        pass

    @property
    def all_weights(self):
        return [[getattr(self, name) for name in names] for names in self._all_weights]

    @property
    def _flat_weights(self):
        return [getattr(self, name) for names in self._all_weights for name in names]

    def _zero_states(self, like, batch):
        widths = [self.proj_size or self.hidden_size, self.hidden_size] if self.mode == "LSTM" else [self.hidden_size]
        return [like.new_zeros((len(self._all_weights), batch, width)) for width in widths]

    def _recur(self, inputs, states, layout):
        settings = (self._flat_weights, bool(self.bias), self.num_layers, self.dropout, self.training,
                    bool(self.bidirectional))
        if self.mode == "LSTM":
            output, hidden, cell = torch.lstm(*inputs, states, *settings, *layout)
            return output, [hidden, cell]
        function = torch.gru if self.mode == "GRU" else torch.rnn_tanh if self.mode == "RNN_TANH" else torch.rnn_relu
        output, hidden = function(*inputs, states[0], *settings, *layout)
        return output, [hidden]

    def _run_packed(self, input, states):
        if states is None:
            states = self._zero_states(input.data, int(input.batch_sizes[0]))
        else:
            states = _reordered(states, input.sorted_indices)
        data, states = self._recur((input.data, input.batch_sizes), states, ())
        order = _unsorted_indices(input)
        return PackedSequence(data, input.batch_sizes, input.sorted_indices, order), _reordered(states, order)

    def _run_padded(self, input, states):
        batch_dim = 0 if self.batch_first else 1
        unbatched = input.dim() == 2
        if unbatched:
            input = input.unsqueeze(batch_dim)
        if states is None:
            states = self._zero_states(input, input.size(batch_dim))
        else:
            states = [state.unsqueeze(1) if unbatched else state for state in states]
        output, states = self._recur((input,), states, (bool(self.batch_first),))
        if unbatched:
            output = output.squeeze(batch_dim)
        return output, [state.squeeze(1) if unbatched else state for state in states]

    def forward(self, input, hx=None):
        paired = self.mode == "LSTM"
        states = None if hx is None else [hx[0], hx[1]] if paired else [hx]
        run = self._run_packed if isinstance(input, PackedSequence) else self._run_padded
        output, states = run(input, states)
        return output, (states[0], states[1]) if paired else states[0]


class RNN(RNNBase):
    def __init__(self, input_size, hidden_size, num_layers=1, nonlinearity="tanh", *args, **kwargs):
        _check_nonlinearity(nonlinearity)
        super().__init__("RNN_" + nonlinearity.upper(), input_size, hidden_size, num_layers, *args, **kwargs)
        self.nonlinearity = nonlinearity


class LSTM(RNNBase):
    def __init__(self, *args, **kwargs):
        super().__init__("LSTM", *args, **kwargs)


class GRU(RNNBase):
    def __init__(self, *args, **kwargs):
        super().__init__("GRU", *args, **kwargs)
# fmt: on


class RNNCellBase(Module):
    def __init__(self, input_size, hidden_size, bias, num_chunks, device=None, dtype=None):
        super().__init__()
        self.input_size = input_size
        self.hidden_size = hidden_size
        self.bias = bias
        rows = num_chunks * hidden_size
        self.weight_ih = _random_parameter((rows, input_size), dtype)
        self.weight_hh = _random_parameter((rows, hidden_size), dtype)
        self.register_parameter("bias_ih", _random_parameter((rows,), dtype) if bias else None)
        self.register_parameter("bias_hh", _random_parameter((rows,), dtype) if bias else None)
        self.reset_parameters()

    def reset_parameters(self):
        _reset(self)

    def _state(self, input, given):
        return input.new_zeros((input.size(0), self.hidden_size)) if given is None else torch.atleast_2d(given)

    def _step(self, function, input, hx):
        rows = torch.atleast_2d(input)
        hidden = function(rows, self._state(rows, hx), self.weight_ih, self.weight_hh, self.bias_ih, self.bias_hh)
        return hidden.squeeze(0) if input.dim() == 1 else hidden


class RNNCell(RNNCellBase):
    def __init__(self, input_size, hidden_size, bias=True, nonlinearity="tanh", device=None, dtype=None):
        _check_nonlinearity(nonlinearity)
        super().__init__(input_size, hidden_size, bias, 1, device, dtype)
        self.nonlinearity = nonlinearity

    def forward(self, input, hx=None):
        return self._step(torch.rnn_tanh_cell if self.nonlinearity == "tanh" else torch.rnn_relu_cell, input, hx)


class GRUCell(RNNCellBase):
    def __init__(self, input_size, hidden_size, bias=True, device=None, dtype=None):
        super().__init__(input_size, hidden_size, bias, 3, device, dtype)

    def forward(self, input, hx=None):
        return self._step(torch.gru_cell, input, hx)


class LSTMCell(RNNCellBase):
    def __init__(self, input_size, hidden_size, bias=True, device=None, dtype=None):
        super().__init__(input_size, hidden_size, bias, 4, device, dtype)

    def forward(self, input, hx=None):
        rows = torch.atleast_2d(input)
        states = [self._state(rows, None if hx is None else hx[i]) for i in (0, 1)]
        hidden, cell = torch.lstm_cell(rows, states, self.weight_ih, self.weight_hh, self.bias_ih, self.bias_hh)
        return (hidden.squeeze(0), cell.squeeze(0)) if input.dim() == 1 else (hidden, cell)
