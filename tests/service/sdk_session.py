"""Drives a server through compreface-sdk, in the SDK's own environment, and prints the answers."""

import json
import os
import sys

from compreface import CompreFace

port, ann, ann_again, bob = sys.argv[1:]
key = os.environ["POLARFACE_API_KEY"]
options = {"limit": 0, "det_prob_threshold": 0.8, "face_plugins": "age,gender", "status": True}
client = CompreFace("http://127.0.0.1", port, options)
recognition = client.init_face_recognition(key)
examples, subjects = recognition.get_face_collection(), recognition.get_subjects()

answers = {}
answers["add subject"] = subjects.add("Cat")
answers["add"] = examples.add(ann, "Ann Lee")
answers["add other"] = examples.add(bob, "Bob")
answers["list"] = examples.list()
answers["recognize"] = recognition.recognize(ann_again)
answers["verify example"] = examples.verify(ann_again, answers["add"]["image_id"])
answers["verify"] = client.init_face_verification(key).verify(ann, bob)
answers["detect"] = client.init_face_detection(key).detect(bob)
answers["rename"] = subjects.update("Ann Lee", "Ann")
answers["delete example"] = examples.delete(answers["add other"]["image_id"])
answers["delete examples"] = examples.delete_all("Ann")
answers["delete subject"] = subjects.delete("Cat")
answers["list subjects"] = subjects.list()
answers["delete subjects"] = subjects.delete_all()
print(json.dumps(answers))
