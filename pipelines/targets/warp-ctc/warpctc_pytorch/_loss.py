"""The PyTorch module. On a short batch this file takes longer than the kernels, so it spares calls."""

import sys

import torch

from ._library import ORIGINAL_KERNELS, Batch, InvalidValueError, Lengths, ManyLengths, borrow_openmp_threads

borrow_openmp_threads()  # PyTorch has loaded them by now.

_CPU = torch.device("cpu")
_LARGEST_FLOAT = torch.finfo(torch.float32).max
_MANY_LENGTHS = 32  # For fewer, a list takes less time than a call of the library.


class CTCLoss(torch.nn.Module):
    """The CTC loss of a batch, summed, as a CPU tensor of shape (1,).

    `size_average` divides it by the batch size. `length_average` divides it by the sum of `act_lens`, and
    wins over `size_average`. An utterance that is too short for its label adds no loss and no gradient.
    """

    def __init__(self, blank=0, size_average=False, length_average=False):
        super().__init__()
        self.blank = blank
        self.size_average = size_average
        self.length_average = length_average

    def forward(self, acts, labels, act_lens, label_lens):
        """`acts` is (time, batch, alphabet), before softmax. `labels` holds the labels end to end."""
        # torch.compile would free a tensor as soon as we had its address. Keeping it out imports it, which
        # takes seconds, so that is done only in a process that has it.
        run = CTCLoss._outside_compiler if "torch._dynamo" in sys.modules else CTCLoss._checked_loss
        return run(self, acts, labels, act_lens, label_lens)

    def _checked_loss(self, acts, labels, act_lens, label_lens):
        is_usable = isinstance(acts, torch.Tensor) and (acts.is_cuda or acts.device.type == "cpu")
        if not is_usable or not acts.is_floating_point():
            raise TypeError("acts must be a floating-point tensor on the CPU or a CUDA device.")
        if acts.is_cuda and acts.get_device() != torch.cuda.current_device():
            with torch.cuda.device(acts.device):
                return CTCLoss._checked_loss(self, acts, labels, act_lens, label_lens)

        act_lens = _lengths("act_lens", act_lens)
        label_lens = _lengths("label_lens", label_lens)
        stream = _stream_handle(acts.get_device()) if acts.is_cuda else None
        batch = Batch(acts.shape, act_lens, label_lens, self.blank, stream, torch.get_num_threads())
        labels = _integers("labels", labels)
        if labels.numel() != label_lens.total:
            raise ValueError(f"label_lens add up to {label_lens.total}, but labels holds {labels.numel()}.")
        if ORIGINAL_KERNELS:
            _check_symbols(labels, batch.alphabet, self.blank)  # Our kernels do that themselves, and faster.
        if labels.dtype != torch.int32:
            labels = labels.long().clamp(-1, batch.alphabet).int()  # so that none wraps around into range

        arguments = acts.float().contiguous(), labels.contiguous(), batch
        try:
            if acts.requires_grad and torch.is_grad_enabled():
                loss = _Loss.apply(*arguments)
            else:
                loss = _compute(*arguments, grads=None)
        except InvalidValueError:
            _check_symbols(labels, batch.alphabet, self.blank)  # to say what is wrong with them
            raise
        if self.length_average:
            return loss / max(1, act_lens.total)
        return loss / batch.size if self.size_average else loss

    _outside_compiler = getattr(torch, "_disable_dynamo", lambda method: method)(_checked_loss)


class _Loss(torch.autograd.Function):
    @staticmethod
    def forward(ctx, acts, labels, batch):
        grads = torch.empty_like(acts)
        written_frames = 0 if ORIGINAL_KERNELS else batch.most_frames
        if written_frames < acts.shape[0]:
            grads[written_frames:].zero_()
        loss = _compute(acts, labels, batch, grads)
        ctx.grads = grads
        ctx.side_stream = None
        if acts.is_cuda and batch.options.stream_or_threads:
            ctx.side_stream = torch.cuda.current_stream()
        return loss

    @staticmethod
    def backward(ctx, grad_output):
        # `once_differentiable` is slow, and does nothing unless a second derivative may follow.
        scale = torch.autograd.function.once_differentiable(_scale) if torch.is_grad_enabled() else _scale
        return scale(ctx, grad_output), None, None


def _scale(ctx, grad_output):
    if not ctx.grads.is_cuda:
        return ctx.grads * grad_output
    factor = grad_output.squeeze()  # With no dimension, a CPU tensor needs no copy to the GPU.
    device = ctx.grads.get_device()
    if ctx.side_stream is None and _stream_handle(device) == 0:
        return ctx.grads * factor

    # The loss is a CPU tensor, so autograd does not order this product against other streams.
    (ctx.side_stream or torch.cuda.default_stream(device)).synchronize()
    grads = ctx.grads * factor
    torch.cuda.current_stream(device).synchronize()
    return grads


def _compute(acts, labels, batch, grads):
    """The summed loss. The GPU goes on with the gradient, while Python makes its way to `backward`."""
    size = batch.workspace_bytes(with_grads=grads is not None)
    workspace = acts.new_empty(size, dtype=torch.uint8)
    grads_address = None if grads is None else grads.data_ptr()
    costs = batch.costs(acts.data_ptr(), grads_address, labels.data_ptr(), workspace.data_ptr(), wait=False)
    total = sum(costs)
    if total > _LARGEST_FLOAT:
        total = float("inf")  # `full` would refuse it
    return torch.full((1,), total, dtype=torch.float32, device=_CPU)


def _stream_handle(device):
    """That of the device's current stream. The default stream's is 0."""
    quick_way = getattr(torch._C, "_cuda_getCurrentRawStream", None)  # not public, so it may go
    return quick_way(device) if quick_way else torch.cuda.current_stream(device).cuda_stream


def _lengths(name, values):
    values = _integers(name, values)
    if ORIGINAL_KERNELS or values.numel() < _MANY_LENGTHS:
        return Lengths(values.tolist())
    values = values.long().contiguous()
    return ManyLengths(values.data_ptr(), values.numel())


def _integers(name, values):
    if not isinstance(values, torch.Tensor) or values.device != _CPU:
        values = torch.as_tensor(values, device=_CPU)
    if values.dim() != 1 or values.is_floating_point() and values.numel():
        raise TypeError(f"{name} must be 1-D integers, not {values.dtype} of shape {tuple(values.shape)}.")
    return values


def _check_symbols(labels, alphabet, blank):
    """A symbol outside the alphabet would make the kernels write outside their memory."""
    if labels.numel() and (int(labels.min()) < 0 or int(labels.max()) >= alphabet):
        message = f"labels must be from 0 to {alphabet - 1}, as acts has an alphabet of {alphabet}."
        raise ValueError(message) from None
    if (labels == blank).any():
        raise ValueError(f"labels must not hold the blank, {blank}.") from None
