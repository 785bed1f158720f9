title: imsyn notebook
llm: Claude
by: llm
