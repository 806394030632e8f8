"""Run small copies of mindnlp's architectures: python worker.py {pynative|graph|export} ROOT NAME...

ROOT holds the package. Each architecture gets fixed weights and inputs, a process of its own, and one line of JSON.
"""

import importlib
import inspect
import json
import os
import re
import signal
import sys
import tempfile
import traceback
from pathlib import Path

os.environ.update(GLOG_v="3", HF_HUB_OFFLINE="1", OMP_NUM_THREADS="1")

import mindspore
import numpy

SECONDS = 600
# The size that each setting gets, under all the names that it has.
_SMALL = {
    2: """num_hidden_layers n_layer n_layers num_layers encoder_layers decoder_layers num_decoder_layers n_head n_heads
        num_attention_heads num_heads attention_heads encoder_attention_heads decoder_attention_heads
        num_key_value_heads num_experts_per_tok num_kv_heads""",
    4: "num_experts num_local_experts n_routed_experts",
    8: "patch_size rotary_dim",
    16: "head_dim d_kv",
    32: """hidden_size d_model n_embd dim embed_dim emb_dim embedding_size intermediate_size ffn_dim d_ff n_inner
        hidden_dim encoder_ffn_dim decoder_ffn_dim moe_intermediate_size shared_expert_intermediate_size dff
        ffn_hidden_size projection_dim word_embed_proj_dim pooler_hidden_size image_size attention_hidden_size""",
    128: "vocab_size",
}
SIZES = {name: size for size, names in _SMALL.items() for name in names.split()}


def shrunk(config):
    settings = {}
    for name, value in vars(config).items():
        if hasattr(value, "to_dict") and hasattr(value, "model_type"):
            settings[name] = shrunk(value).to_dict()
        elif type(value) is int and name in SIZES:
            settings[name] = SIZES[name]
        elif type(value) is int and name.endswith("_token_id") and value >= SIZES["vocab_size"]:
            settings[name] = 1
    small = type(config)(**settings)
    small.return_dict = small.use_cache = False
    return small


def build(library, name):
    auto = library.models.auto
    classes = auto.modeling_auto.MODEL_MAPPING_NAMES[name]
    maker = getattr(library, classes if isinstance(classes, str) else classes[0])
    model = maker(shrunk(auto.configuration_auto.CONFIG_MAPPING[name]())).set_train(False)
    random, weights = numpy.random.RandomState(0), []
    for path, weight in model.parameters_and_names():
        if weight.requires_grad:
            centre = 1 if weight.ndim == 1 and path.endswith(("weight", "gamma")) else 0
            weight.set_data(mindspore.Tensor(centre + random.uniform(-0.2, 0.2, weight.shape), weight.dtype))
            weights.append(weight)
    return model, weights


def inputs_of(model):
    random, vision = numpy.random.RandomState(0), getattr(model.config, "vision_config", model.config)
    tokens = random.randint(3, 100, (2, 8))
    side = vision.image_size if type(getattr(vision, "image_size", None)) is int else 32
    known = {
        "input_ids": tokens,
        "decoder_input_ids": tokens[:, :4],
        "pixel_values": random.rand(2, getattr(vision, "num_channels", 3), side, side).astype("float32"),
    }
    parameters = inspect.signature(model.construct).parameters
    if "input_ids" in parameters:
        known["attention_mask"] = numpy.array([[1] * 8, [1] * 6 + [0] * 2])
    return {name: mindspore.Tensor(value) for name, value in known.items() if name in parameters}


class FirstOutput(mindspore.nn.Cell):
    """A model that takes its inputs by position. The square keeps a final normalisation from hiding the gradient."""

    def __init__(self, model, names):
        super().__init__()
        self.model, self.names = model, names

    def construct(self, *tensors):
        named = {}
        for index, name in enumerate(self.names):
            named[name] = tensors[index]
        first = self.model(**named)[0]
        return first * first + first


def sample(tensor):
    flat = tensor.asnumpy().astype("float64").ravel()
    return [*tensor.shape, float(numpy.abs(flat).mean()), *flat[:: max(len(flat) // 8, 1)].tolist()]


def steps(library, mode, name):
    """The name and the numbers of each step."""
    mindspore.set_context(mode=mindspore.PYNATIVE_MODE if mode == "pynative" else mindspore.GRAPH_MODE)
    model, weights = build(library, name)
    given = inputs_of(model)
    net, tensors = FirstOutput(model, tuple(given)), tuple(given.values())
    if mode == "export":
        mindspore.export(net, *tensors, file_name="model", file_format="MINDIR")
        yield "forward", sample(mindspore.nn.GraphCell(mindspore.load("model.mindir"))(*tensors))
        return
    yield "forward", sample(net(*tensors))
    yield "gradient", [float(abs(each.asnumpy()).sum()) for each in mindspore.grad(net, None, weights)(*tensors)]


def attempt(library, mode, root, name):
    outcome = {}
    try:
        for step, numbers in steps(library, mode, name):
            outcome[step] = numbers
    except Exception as error:
        first = next((line for line in str(error).splitlines() if line.strip(" -")), "")
        outcome |= {"error": f"{type(error).__name__}: {first[:160]}", "log": traceback.format_exc()}
        for path, line in re.findall(rf"In file {re.escape(root)}/([^:( ]+)[:(](\d+)", str(error)):
            outcome["place"] = path, int(line)
    return outcome


def in_own_process(library, mode, root, name):
    with tempfile.TemporaryDirectory() as scratch:
        answer = Path(scratch, "answer.json")
        child = os.fork()
        if child == 0:
            os.chdir(scratch)
            for stream in (0, 1, 2):
                os.dup2(os.open(os.devnull, os.O_RDWR), stream)
            signal.alarm(SECONDS)
            answer.write_text(json.dumps(attempt(library, mode, root, name)))
            os._exit(0)
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        return {"error": f"it ended with status {status}"} if status else json.loads(answer.read_text())


def load_library(root):
    sys.path.insert(0, root)
    # mindnlp 0.3.1 knows this class by its old name.
    mindspore._c_expression.Tensor = mindspore._c_expression.TensorPy
    return importlib.import_module("mindnlp.transformers")


def main(mode, root, *names):
    library = load_library(root)
    for name in names:
        print(json.dumps([name, in_own_process(library, mode, root, name)]), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
