name: astrbot_plugin_chaos
display_name: Chaos
desc: Passes mentions of the bot to Chaos, a triage bot for user groups, and posts its answers.
version: "0.1.0"
author: Chaos
