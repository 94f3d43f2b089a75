"""One greedy question, for checking that two ways of running the tiny model agree."""

QUESTION = "Hello"

# The body of an async function. `tabside` is in scope, and `arg` is the model's URL.
ANSWER = f"""
const model = await tabside.loadLanguageModel(arg);
const options = {{ temperature: 0, maxTokensPerRound: 8 }};
const {{ text }} = await model.generate([{{ role: 'user', content: '{QUESTION}' }}], options).result();
await model.unload();
if (!text) throw new Error('The answer is empty');
return text;
"""
