"""Real transformers checkpoints with random weights, small enough to make in a test."""

import base64
import json

import torch
import transformers
from tokenizers import Tokenizer, decoders, models, pre_tokenizers

SIZES = {"hidden_size": 16, "intermediate_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
TEXT_SIZES = SIZES | {"num_key_value_heads": 2, "head_dim": 8, "vocab_size": 300, "initializer_range": 0.5}


def byte_tokenizer():
    letters = ["<pad>", "<s>", "</s>", *sorted(pre_tokenizers.ByteLevel.alphabet()), *(f"w{n}" for n in range(41))]
    tokenizer = Tokenizer(models.BPE({letter: number for number, letter in enumerate(letters)}, []))
    tokenizer.pre_tokenizer, tokenizer.decoder = pre_tokenizers.ByteLevel(add_prefix_space=False), decoders.ByteLevel()
    return transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer, eos_token="</s>")


def save_llama(folder, seed=0, **generation):
    torch.manual_seed(seed)
    model = transformers.LlamaForCausalLM(transformers.LlamaConfig(**TEXT_SIZES))
    model.generation_config.update(**generation)
    model.save_pretrained(folder)
    byte_tokenizer().save_pretrained(folder)
    return folder


def save_mistral3(folder):
    torch.manual_seed(0)
    text, vision = {"model_type": "mistral", **TEXT_SIZES}, {"model_type": "pixtral", "head_dim": 8, **SIZES}
    config = transformers.Mistral3Config(text_config=text, vision_config=vision, image_token_index=299)
    transformers.Mistral3ForConditionalGeneration(config).save_pretrained(folder)
    return folder


def save_tekken(folder):
    """Mistral's own tokenizer file, with 44 special tokens and one for each byte."""
    config = {"pattern": r"\S+|\s+", "num_vocab_tokens": 256, "default_vocab_size": 300}
    config |= {"default_num_special_tokens": 44, "version": "v3"}
    vocab = [{"rank": n, "token_bytes": base64.b64encode(bytes([n])).decode(), "token_str": None} for n in range(256)]
    (folder / "tekken.json").write_text(json.dumps({"config": config, "vocab": vocab}))


def save_lora(folder, base, seed=0):
    """Return the adapted model."""
    import peft

    torch.manual_seed(seed)
    config = peft.LoraConfig(task_type="CAUSAL_LM", target_modules=["v_proj"], init_lora_weights=False, lora_alpha=200)
    adapted = peft.get_peft_model(transformers.AutoModelForCausalLM.from_pretrained(base), config)
    adapted.save_pretrained(folder)
    return adapted
