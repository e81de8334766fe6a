"""Performs a line from its text in a synthetic voice, then again from that voice's samples."""

import mimique

text = "Bob, put my <emphasis>map</emphasis> back!"
draft = mimique.speak(text=text)
assert draft.voice is not None, "a voice needs eSpeak NG"
samples, rate = draft.voice

line = mimique.speak(samples, text, "builtin:human", sample_rate=rate, emotion="angry")

line.save("line.json")
for word in line.words:
    print(f"{word.start:.2f} s {word.label}")
