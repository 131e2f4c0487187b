"""`hf:` methods, on tiny random models that are saved locally, and on two real ones."""

import json
import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from safetensors.torch import load_file, save_file
from samples import load_run_json, make_noise
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, StratifiedGroupKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmark import api
from benchmark.errors import InputError
from benchmark.method import Task, Training
from benchmark.methods.registry import resolve_method

transformers = pytest.importorskip("transformers")
pytestmark = pytest.mark.slow

TINY_TRANSFORMER = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 16}


def build_tiny_model(architecture):
    """Return a random model, as it is published, and its front end."""
    torch.manual_seed(0)
    if architecture == "ast":
        config = transformers.ASTConfig(**TINY_TRANSFORMER, max_length=200, num_mel_bins=32)
        return transformers.ASTForAudioClassification(config), transformers.ASTFeatureExtractor(
            max_length=200, num_mel_bins=32
        )
    if architecture == "clap":
        audio = {"patch_embeds_hidden_size": 8, "hidden_size": 64, "depths": [1] * 4, "num_attention_heads": [1] * 4}
        config = transformers.ClapConfig(
            text_config=TINY_TRANSFORMER | {"vocab_size": 10}, audio_config=audio, projection_dim=16
        )
        return transformers.ClapModel(config), transformers.ClapFeatureExtractor(truncation="rand_trunc")
    config = transformers.Wav2Vec2Config(**TINY_TRANSFORMER, conv_dim=[8] * 7, num_conv_pos_embedding_groups=2)
    return transformers.Wav2Vec2ForCTC(config), transformers.Wav2Vec2FeatureExtractor()


def save_tiny_model(architecture):
    model, extractor = build_tiny_model(architecture)
    model.save_pretrained(architecture)
    extractor.save_pretrained(architecture)
    return model.eval(), extractor


def build_probe(reference):
    return resolve_method(reference).build_method(Task(3, 1, 1), {}, {})


def build_feature(reference):
    return build_probe(reference).features()["vector"]


def make_waveform(seconds, rate_hz, seed=0):
    return make_noise(seed, seconds, rate_hz=rate_hz)[None].astype(np.float32)


@pytest.mark.parametrize("architecture", ["ast", "clap", "wav2vec2"])
@torch.no_grad()
def test_embedding_equals_the_librarys_output(architecture):
    model, extractor = save_tiny_model(architecture)
    waveform = make_waveform(1, extractor.sampling_rate)
    inputs = extractor(waveform[0], sampling_rate=extractor.sampling_rate, return_tensors="pt")
    if architecture == "clap":
        expected = model.get_audio_features(**inputs).pooler_output[0]
    elif architecture == "ast":
        expected = model.base_model(**inputs).pooler_output[0]
    else:
        expected = model.base_model(**inputs).last_hidden_state[0].mean(dim=0)
    np.testing.assert_allclose(build_feature(f"hf:{architecture}")(waveform), expected, atol=1e-5)


@pytest.mark.parametrize("architecture", ["ast", "clap", "wav2vec2"])
def test_clips_of_any_length_give_finite_embeddings_of_one_size(architecture):
    save_tiny_model(architecture)
    feature = build_feature(architecture)
    waveforms = [make_waveform(seconds, feature.rate_hz, seed) for seed, seconds in enumerate([0.01, 1, 11, 1])]
    waveforms.append(np.zeros((2, feature.rate_hz), np.float32))
    assert np.isfinite(np.stack([feature(waveform) for waveform in waveforms])).all()


def test_long_clip_gives_the_mean_of_its_windows():
    save_tiny_model("ast")
    feature = build_feature("ast")
    halves = [make_waveform(2, feature.rate_hz, seed) for seed in (0, 1)]
    expected = np.mean([feature(half) for half in halves], axis=0)
    np.testing.assert_allclose(feature(np.concatenate(halves, axis=1)), expected, atol=1e-5)


@pytest.mark.parametrize("class_count", [2, 3])
def test_probe_equals_a_grouped_grid_search(class_count):
    save_tiny_model("ast")
    rng = np.random.default_rng(0)
    recordings = np.arange(300) // 5
    labels = recordings % class_count
    vectors = 3 + rng.normal(size=(300, 8)) + rng.normal(size=(60, 8))[recordings] + labels[:, None]
    search = GridSearchCV(
        make_pipeline(StandardScaler(), LogisticRegression(max_iter=2000)),
        {"logisticregression__alpha": np.logspace(3, -2, 6)},
        cv=StratifiedGroupKFold(5),
    ).fit(vectors, labels, groups=recordings)
    model = build_probe("ast").fit({"vector": vectors}, labels, recordings, Training())
    np.testing.assert_allclose(model.predict({"vector": vectors}), search.predict_proba(vectors), atol=1e-6)


def test_revision_follows_the_models_files_and_not_their_location():
    save_tiny_model("ast")
    shutil.copytree("ast", "copy")
    expected = resolve_method("ast").get_revision({})
    assert resolve_method("copy").get_revision({}) == expected
    weights = load_file("ast/model.safetensors")
    save_file({name: tensor + 1 for name, tensor in weights.items()}, "copy/model.safetensors")
    assert resolve_method("copy").get_revision({}) != expected


def test_missing_tensor_is_never_replaced_by_a_random_one():
    save_tiny_model("ast")
    weights = load_file("ast/model.safetensors")
    incomplete = {name: tensor.clone() for name, tensor in weights.items() if "cls_token" not in name}
    save_file(incomplete, "ast/model.safetensors")
    with pytest.raises(ValueError, match=r"lack 1 of its tensors, such as .*cls_token"):
        build_feature("ast")(make_waveform(1, 16000))


def test_code_of_a_model_is_not_executed():
    save_tiny_model("ast")
    Path("ast/custom.py").write_text("open('executed', 'w')")
    auto_map = {"AutoConfig": "custom.Config", "AutoModel": "custom.Model"}
    Path("ast/config.json").write_text(json.dumps({"model_type": "custom", "auto_map": auto_map}))
    with pytest.raises(ValueError, match="custom code"):
        build_feature("ast")(make_waveform(1, 16000))
    assert not Path("executed").exists()


def test_model_without_a_feature_extractor_is_refused_before_training(expect_input_error):
    build_tiny_model("ast")[0].save_pretrained("ast")
    assert "no preprocessor_config.json" in expect_input_error("run", "--method", "hf:ast")


def test_missing_library_gives_the_install_command(expect_input_error, monkeypatch):
    monkeypatch.setattr("reimplementations.huggingface.spec.find_spec", lambda name: None)
    assert "pip install transformers" in expect_input_error("run", "--method", "hf:openai/whisper-tiny")


@pytest.mark.parametrize(
    ("reference", "expected_message"),
    [("hf:./absent", "no file absent/config.json"), ("openai/whisper-tiny", "--method hf:openai/whisper-tiny")],
)
def test_invalid_reference_names_the_fix(expect_input_error, reference, expected_message):
    assert expected_message in expect_input_error("run", "--method", reference)


def test_local_model_runs_and_its_saved_probe_predicts(table):
    save_tiny_model("ast")
    result = api.run(f"hf:{Path('ast').absolute()}", table, splits="official", folds=1, keep_weights=True)
    assert result.table[["method", "accuracy"]].to_numpy().tolist() == [["hf:ast", 100]]
    (run,) = load_run_json("results")
    assert "--method ast " in run["command"]
    clips = pd.read_csv(table).query("fold == 1")
    (weights_path,) = result.weights.values()
    probabilities = api.predict(weights_path, [table.parent / path for path in clips["path"]], method="hf:ast")
    assert probabilities.idxmax(axis=1).tolist() == clips["label"].tolist()


@pytest.mark.network
@pytest.mark.parametrize(
    ("repository", "model_class", "frame_count"),
    [("openai/whisper-tiny", "WhisperModel", 50), ("facebook/wav2vec2-base-960h", "Wav2Vec2Model", 49)],
)
@torch.no_grad()
def test_real_model_is_pinned_and_gives_the_mean_of_its_audio_frames(repository, model_class, frame_count):
    try:
        method = resolve_method(f"hf:{repository}")
    except InputError as error:
        pytest.skip(str(error))
    files = method.spec.arguments["files"]
    model = getattr(transformers, model_class).from_pretrained(repository, revision=files.commit).eval()
    assert re.fullmatch(f"hf:{repository}@[0-9a-f]{{40}}", method.reference)
    assert resolve_method(method.reference).get_revision({}) == method.get_revision({})
    waveform = make_waveform(1, 16000)
    extractor = transformers.AutoFeatureExtractor.from_pretrained(files.config_directory)
    encoder = model.encoder if model_class == "WhisperModel" else model
    frames = encoder(**extractor(waveform[0], sampling_rate=16000, return_tensors="pt")).last_hidden_state[0]
    np.testing.assert_allclose(build_feature(method.reference)(waveform), frames[:frame_count].mean(dim=0), atol=1e-4)
