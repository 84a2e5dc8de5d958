"""Whisper, a Piper voice and Kokoro."""

import json
import shutil
from pathlib import Path

import numpy as np
import onnx
import onnx.compose
import scipy.signal
from case import Tolerance
from downloads import hub_file
from large.exporters import with_optimum
from oracles import onnxruntime_session
from scipy.io import wavfile
from suites.real import INPUTS, write_model

PHONEMES = "ðə sˈeɪm ˈænsɚ ˈɛvɹi tˈaɪm."

# Start, English, transcribe, and no timestamps.
WHISPER_PROMPT = [50258, 50259, 50359, 50363]
WHISPER_END = 50257


def _log_mel(signal: np.ndarray) -> np.ndarray:
    """Whisper's features, on a grid so coarse that all machines agree on them."""
    padded = np.pad(np.pad(signal, (0, 480_000 - len(signal))), 200, "reflect")
    frames = np.lib.stride_tricks.sliding_window_view(padded, 400)[::160][:-1]
    power = np.abs(np.fft.rfft(frames * scipy.signal.get_window("hann", 400))) ** 2
    step = np.log(6.4) / 27  # Slaney's scale is linear up to 1 kHz, which is 15 mel.
    mels = np.linspace(0, 15 + np.log(8) / step, 82)
    edges = np.where(mels < 15, mels * 1000 / 15, 1000 * np.exp(step * (mels - 15)))
    corners = np.lib.stride_tricks.sliding_window_view(edges, 3)
    bank = [np.interp(np.arange(201) * 40, c, [0, 2 / (c[2] - c[0]), 0]) for c in corners]
    levels = np.log10(np.maximum(bank @ power.T, 1e-10))
    features = np.maximum(levels, levels.max() - 8) / 4 + 1
    return (np.round(features * 256) / 256 + 0).astype(np.float32)[np.newaxis]


def _whisper() -> tuple[Path, np.ndarray]:
    source = with_optimum("openai/whisper-tiny", "automatic-speech-recognition")
    return source, _log_mel(wavfile.read(INPUTS / "speech.wav")[1] / 32768)


def write_whisper_encoder(folder: Path) -> None:
    source, features = _whisper()
    write_model(folder / "whisper-encoder", onnx.load(source / "encoder_model.onnx"), [features])


def _write_whisper(folder: Path) -> None:
    source, features = _whisper()
    encoder, decoder = (onnx.load(source / f"{part}_model.onnx") for part in ("encoder", "decoder"))
    # Joined, so that no input is another runtime's output. The tokens are onnxruntime's transcript.
    link = [("last_hidden_state", "encoder_hidden_states")]
    whole = onnx.compose.merge_models(encoder, decoder, link, prefix1="encoder/")
    session = onnxruntime_session(whole)
    tokens = list(WHISPER_PROMPT)
    while tokens[-1] != WHISPER_END:
        feeds = {"encoder/input_features": features, "input_ids": [tokens]}
        tokens.append(int(session.run(["logits"], feeds)[0][0, -1].argmax()))
    write_model(folder / "whisper", whole, [features, np.array([tokens[:-1]])])
    shutil.copy(source / "vocab.json", folder / "whisper")


def write_piper(folder: Path) -> None:
    voice = "rhasspy/piper-voices", "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
    model = hub_file(*voice, "6f52a751e2349abe7a76735eb09dc1875298c77ea2342ffd2fef79ff81b87f22")
    sha256 = "141d612cc0a95ed7efc1ca936b845c2364967f2e9217c5dbfcf69fc4d6c65860"
    table = json.loads(hub_file(voice[0], f"{voice[1]}.json", sha256).read_text())["phoneme_id_map"]
    ids = [table[symbol][0] for symbol in "_".join(f"^{PHONEMES}$")]
    without_noise = np.float32([0, 1, 0])
    inputs = [np.array([ids]), np.array([len(ids)]), without_noise]
    # onnxruntime's own optimization levels differ by 3e-4 of the peak.
    write_model(folder / "piper", onnx.load(model), inputs, tolerance=Tolerance(peak_rtol=2e-3))


def _write_kokoro(folder: Path) -> None:
    repository = "onnx-community/Kokoro-82M-v1.0-ONNX"
    sha256 = "77a02c8e164413299b4b4c403b14f8e0e1c1b727db4d46a09d6327b861060a34"
    tokenizer = json.loads(hub_file(repository, "tokenizer.json", sha256).read_text())
    ids = [0, *(tokenizer["model"]["vocab"][symbol] for symbol in PHONEMES), 0]
    inputs = [np.array([ids]), np.zeros((1, 256), np.float32), np.float32([1])]  # No voice's style.
    for name, filename, sha256 in (
        ("kokoro", "model", "8fbea51ea711f2af382e88c833d9e288c6dc82ce5e98421ea61c058ce21a34cb"),
        (
            "kokoro-q8",
            "model_quantized",
            "fbae9257e1e05ffc727e951ef9b9c98418e6d79f1c9b6b13bd59f5c9028a1478",
        ),
    ):
        model = onnx.load(hub_file(repository, f"onnx/{filename}.onnx", sha256))
        # Its oscillators' phases magnify the last bit, so a test compares timing, not samples.
        # Quantization noise can also round a phoneme's duration the other way.
        tolerance = {"any_shape" if name == "kokoro-q8" else "shapes_only": True}
        write_model(folder / name, model, inputs, tolerance=tolerance)


def write(folder: Path) -> None:
    write_whisper_encoder(folder)
    _write_whisper(folder)
    write_piper(folder)
    _write_kokoro(folder)
