"""Whether the armed session may stop. Only gates that we ran ourselves can say DONE. Internal."""
