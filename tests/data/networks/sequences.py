"""Recurrent and tiny networks with seeded weights, and models of text and speech."""

import torch
import transformers
from networks.network import SENTENCES, Network, calibrated, pictures, speech
from torch import Tensor, nn

BATCH_AND_LENGTH = {0: "batch", 1: "length"}


class _States(nn.Module):
    def __init__(self, recurrent: nn.Module) -> None:
        super().__init__()
        self.recurrent = recurrent

    def forward(self, x: Tensor) -> Tensor:
        return self.recurrent(x)[0]


class _Columns(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return x.flatten(1, 2).transpose(1, 2)


class _First(nn.Module):
    def __init__(self, model: nn.Module) -> None:
        super().__init__()
        self.model = model

    def forward(self, *inputs: Tensor) -> Tensor:
        return self.model(*inputs)[0]


def _text(repository: str, kind: type, tokens: int, *, dynamo: bool = False) -> Network:
    tokenizer = transformers.AutoTokenizer.from_pretrained(repository)
    text = tokenizer(SENTENCES * 4, truncation=True, max_length=tokens, return_tensors="pt")
    inputs = {name: text[name] for name in ("input_ids", "attention_mask")}
    return Network(_First(kind.from_pretrained(repository)), inputs, dynamo, BATCH_AND_LENGTH)


def bilstm_tagger() -> Network:
    lstm = nn.LSTM(128, 256, 2, batch_first=True, bidirectional=True)
    module = nn.Sequential(nn.Embedding(10_000, 128), _States(lstm), nn.Linear(512, 17))
    return Network(module, {"tokens": torch.randint(10_000, (1, 64))}, free_axes=BATCH_AND_LENGTH)


def gru_denoiser() -> Network:
    gru = _States(nn.GRU(192, 192, 2, batch_first=True))
    module = nn.Sequential(nn.Linear(161, 192), nn.ReLU(), gru, nn.Linear(192, 161), nn.Sigmoid())
    return Network(module, {"frames": torch.randn(1, 100, 161)}, free_axes=BATCH_AND_LENGTH)


def crnn() -> Network:
    def stage(inputs: int, outputs: int, pool: tuple[int, int]) -> nn.Module:
        conv = nn.Conv2d(inputs, outputs, 3, padding=1)
        return nn.Sequential(conv, nn.BatchNorm2d(outputs), nn.ReLU(), nn.MaxPool2d(pool))

    stages = nn.Sequential(stage(3, 32, (2, 2)), stage(32, 64, (2, 2)), stage(64, 128, (4, 1)))
    lstm = _States(nn.LSTM(256, 128, 2, batch_first=True, bidirectional=True))
    module = nn.Sequential(calibrated(stages, 32), _Columns(), lstm, nn.Linear(256, 97))
    return Network(module, {"image": pictures(160)[:, :, 64:96].contiguous()})


def tiny_mlp() -> Network:
    layers = [nn.Linear(30, 64), nn.ReLU(), nn.Linear(64, 32), nn.ReLU(), nn.Linear(32, 3)]
    return Network(nn.Sequential(*layers, nn.Softmax(1)), {"features": torch.randn(1, 30)})


def policy_mlp() -> Network:
    layers = [nn.Linear(48, 256), nn.ELU(), nn.Linear(256, 128), nn.ELU(), nn.Linear(128, 12)]
    return Network(nn.Sequential(*layers, nn.Tanh()), {"state": torch.randn(4, 48)}, dynamo=True)


def mpnet() -> Network:
    return _text("sentence-transformers/all-mpnet-base-v2", transformers.AutoModel, 24)


def distilbert() -> Network:
    repository = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
    return _text(repository, transformers.AutoModelForSequenceClassification, 48)


def e5_small() -> Network:
    return _text("intfloat/e5-small-v2", transformers.AutoModel, 128, dynamo=True)


def t5_encoder() -> Network:
    return _text("google-t5/t5-small", transformers.T5EncoderModel, 64)


def wav2vec2() -> Network:
    model = transformers.Wav2Vec2ForCTC.from_pretrained("facebook/wav2vec2-base-960h")
    return Network(_First(model), {"samples": speech(16_000)}, free_axes=BATCH_AND_LENGTH)


def hifigan() -> Network:
    config = transformers.SpeechT5HifiGanConfig(
        upsample_initial_channel=256, initializer_range=0.03
    )
    spectrogram = {"spectrogram": torch.randn(1, 32, 80)}
    return Network(transformers.SpeechT5HifiGan(config), spectrogram, free_axes=BATCH_AND_LENGTH)
