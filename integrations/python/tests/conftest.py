import os

# Harbor imports LiteLLM, which would download its prices.
os.environ["LITELLM_LOCAL_MODEL_COST_MAP"] = "True"
