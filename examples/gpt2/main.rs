//! Continues a text with GPT-2. The first run downloads the model, 550 MB, into `target/gpt2`.
//!
//! ```text
//! cargo run --release --features gpt2 --example gpt2 -- "The robot opened the door and"
//! ```

mod download;
mod model;

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

use jax::prelude::*;
use tokenizers::{DecodeOptions, EncodeOptions};

use model::{Cache, Gpt2};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

const WEIGHTS: &str = "model.safetensors";
const TOKENIZER: &str = "tokenizer.json";
const END_OF_TEXT: u32 = 50256;
/// The most tokens that are read at once, which bounds the memory that attention takes.
const CHUNK: usize = 64;

/// Continues a text with GPT-2.
#[derive(argh::FromArgs)]
struct Options {
    /// the start of the text
    #[argh(positional, default = "String::new()")]
    prompt: String,
    /// the most tokens to add (100)
    #[argh(option, default = "100")]
    tokens: usize,
    /// the seed of the random choices (0)
    #[argh(option, default = "0")]
    seed: u32,
    /// higher is more surprising, and 0 always takes the likeliest token (0.8)
    #[argh(option, default = "0.8")]
    temperature: f32,
    /// choose among this many of the likeliest tokens (40)
    #[argh(option, default = "40")]
    top_k: usize,
    /// a folder with model.safetensors and tokenizer.json, in place of the download
    #[argh(option)]
    model: Option<PathBuf>,
    /// print the numbers of the new tokens in place of the text
    #[argh(switch)]
    ids: bool,
}

/// What one step hands to the next. It is passed by value, so the caches are updated in place.
#[derive(Tree)]
struct State {
    caches: Vec<Cache>,
    position: Array,
}

/// Reads `tokens`, and chooses the next one.
fn step(model: &Gpt2, options: &Options, state: &State, tokens: &Array) -> (State, Array) {
    let (logits, caches) = model.read(tokens, &state.caches, &state.position);
    let position = &state.position + tokens.size();
    let token = if options.temperature == 0.0 {
        logits.argmax(0)
    } else {
        let key = random::fold_in(&random::key(options.seed), &position);
        let (likeliest, ids) = lax::top_k(&logits, options.top_k.min(logits.size()));
        ids.get(random::categorical(key, (&likeliest - likeliest.get(0)) / options.temperature, ()))
    };
    (State { caches, position }, token.astype(DType::U32))
}

fn generate(options: &Options) -> Result<()> {
    if options.tokens == 0 || options.top_k == 0 || !(0.0..f32::MAX).contains(&options.temperature)
    {
        return Err("--tokens and --top-k must be positive, and --temperature 0 or more".into());
    }
    let folder =
        options.model.clone().map_or_else(|| download::fetch(&[TOKENIZER, WEIGHTS]), Ok)?;
    let tokenizer = tokenizers::from_file(folder.join(TOKENIZER))
        .map_err(|cause| format!("cannot load {}: {cause}", folder.join(TOKENIZER).display()))?;
    let model = Gpt2::load(&folder.join(WEIGHTS))?;

    let encoded = tokenizer.encode(options.prompt.as_str(), &EncodeOptions::default()).wait()?;
    let prompt = Some(encoded[0].ids()).filter(|ids| !ids.is_empty()).unwrap_or(&[END_OF_TEXT]);
    let (length, limit) = (prompt.len().saturating_add(options.tokens), model.context_length());
    if length > limit {
        return Err(format!(
            "the prompt and --tokens come to {length}, and the model takes {limit}"
        )
        .into());
    }

    // Everything is compiled here: one program for each number of tokens that is read at once.
    let position = jnp::zeros_with((), DType::I32);
    let mut state = State { caches: model.empty_caches(length), position };
    let mut programs = BTreeMap::new();
    for count in BTreeSet::from_iter(prompt.chunks(CHUNK).map(<[u32]>::len).chain([1])) {
        let like = (&state, jax::placeholder(DType::U32, [count]));
        let program = jax::compile_at(&like, |(state, new)| step(&model, options, &state, &new))?;
        programs.insert(count, program);
    }

    let mut output = io::stdout();
    let mut text = tokenizer.decode_stream(prompt.into(), DecodeOptions::default());
    if !options.ids {
        write!(output, "{}", options.prompt)?;
    }
    let (mut unread, mut times) = (prompt.to_vec(), Vec::new());
    for _ in 0..options.tokens {
        let mut token = END_OF_TEXT;
        for chunk in unread.chunks(CHUNK) {
            let chosen;
            (state, chosen) = programs[&chunk.len()].call((state, Array::from(chunk)))?;
            token = chosen.item()?;
        }
        unread = vec![token];
        times.push(Instant::now());
        if options.ids {
            write!(output, "{token} ")?;
        } else if token != END_OF_TEXT {
            write!(output, "{}", text.step(&[token])?.unwrap_or_default())?;
        }
        output.flush()?;
        if token == END_OF_TEXT {
            break;
        }
    }
    writeln!(output)?;
    if let [first, .., last] = times[..] {
        let rate = (times.len() - 1) as f64 / (last - first).as_secs_f64();
        eprintln!("{rate:.1} tokens a second on {}", programs[&1].device());
    }
    Ok(())
}

fn main() -> ExitCode {
    let reader_has_left = |error: &io::Error| error.kind() == io::ErrorKind::BrokenPipe;
    match generate(&argh::from_env()) {
        Err(error) if !error.downcast_ref().is_some_and(reader_has_left) => {
            eprintln!("gpt2: {error}");
            ExitCode::FAILURE
        }
        _ => ExitCode::SUCCESS,
    }
}
