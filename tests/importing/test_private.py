"""Old results name people and machines other than the importer's own."""

import json

import pytest

CURVE = "step,loss\n1,3\n2,2\n"


def configured(*configs):
    files = {}
    for seed, config in enumerate(configs):
        files |= {f"a/seed{seed}/metrics.csv": CURVE, f"a/seed{seed}/config.json": json.dumps(config)}
    return files


def test_a_config_keeps_no_host_or_user(imports):
    config = {
        "dist": "tcp://gpu17.lab.example:23456",
        "tracking": "http://gpu17:5000",
        "rendezvous": "gpu17:29500",
        "source": "gpu17:/data/x",
        "windows": "C:\\Users\\grace\\data",
        "share": "\\\\gpu17\\grace\\data",
        "tilde": "~grace/data",
        "store": "file:///home/grace/x",
        "env": {"LOGNAME": "grace"},
        **dict.fromkeys(("server", "nodelist", "masterAddr"), "gpu17"),
        **dict.fromkeys(("created_by", "account"), "grace"),
    }
    kept = {"corpus": "s3://corpora/c4", "judge": "llama3:8b", "num_nodes": 2, "splits": "train/a"}
    imported = imports(configured(config | kept, config | kept))
    assert "gpu17" not in imported.everything and "grace" not in imported.everything
    assert all(json.dumps(value) in imported.everything for value in kept.values())


@pytest.mark.parametrize(
    ("written", "kept"),
    [
        ("C:\\Users\\grace\\{}", "…/{}"),
        ("~grace/data/{}", "…/{}"),
        ("https://gpu17/grace/{}", "…/{}"),
        ('[{{"name": "{}", "entity": "grace", "api_key": "grace123"}}]', '[{{"name": "{}"}}]'),
    ],
)
def test_a_private_value_that_differs_keeps_only_what_differs(imports, written, kept):
    def values(form):
        texts = [form.format(name) for name in ("cats", "dogs")]
        return [{"data": json.loads(text) if text.startswith("[") else text} for text in texts]

    imported = imports(configured(*values(written)))
    assert [trial[1] for trial in imported.trials] == values(kept) and "grace" not in imported.everything


def test_examples_keep_no_home_folder(imports):
    rows = [f"/home/grace/{kind}/1.png,/Users/grace/1.npy,ls /home/x/a,1\n" for kind in ("cat", "dog")]
    examples = imports({"t.csv": "example,mask,answer,loss\n" + "".join(rows)}).rows("examples")
    assert examples[1] == {"id": "~/dog/1.png", "mask": "~/1.npy", "answer": "ls /home/x/a", "loss": 1}
